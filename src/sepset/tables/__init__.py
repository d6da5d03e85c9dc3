"""Tables of cases, wherever they are kept, as chunks of integer codes."""
