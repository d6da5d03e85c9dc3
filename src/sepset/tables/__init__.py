"""Tables of cases, wherever they are kept, as chunks of integer codes.

    Source -> Schema -> Partitioned[Chunk] -> map and sum, or results in the caller's own library

`sources` open files and frames. A `schema` is matched to a network (`matching`) or found in the
data (`reading`, whose `schema_finder` judges each `column_profile`). `coding` is the one place
where cells become codes.
"""
