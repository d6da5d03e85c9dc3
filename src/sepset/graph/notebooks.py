"""Graphs and networks show themselves in Jupyter."""


class ShownInJupyter:
    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        from sepset.drawing.notebooks import displays  # the one import that runs upward

        return displays(self)
