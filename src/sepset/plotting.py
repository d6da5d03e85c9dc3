"""What every plot shares: Matplotlib as an extra, one look, and saving."""

from typing import Any

from sepset.checks import file_path, one_of
from sepset.errors import needing_extra
from sepset.files import PathLike, format_suffix, replacing


def new_figure(size: tuple[float, float]) -> Any:
    with needing_extra("plot", "Plotting"):
        from matplotlib.figure import Figure

    return Figure(size, dpi=110, layout="constrained")


def new_axes(x_label: str, y_label: str, size: tuple[float, float] = (6.0, 3.4)) -> Any:
    return labelled(new_figure(size).subplots(), x_label, y_label)


def labelled(axes: Any, x_label: str, y_label: str) -> Any:
    """The labels stay text, whatever signs they hold."""
    axes.set_xlabel(x_label, parse_math=False)
    axes.set_ylabel(y_label, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def plot_format(path: PathLike | None) -> str | None:
    if path is None:
        return None
    suffix = format_suffix(file_path("path", path))
    kind = one_of("The plot's extension", suffix, (".png", ".svg", ".pdf"))[1:]
    with needing_extra("plot", "Plotting"):  # callers check a path before they do the work
        import matplotlib  # noqa: F401
    return kind


def saved(figure: Any, path: PathLike | None) -> Any:
    """Return the figure, having written it to `path` if there is one."""
    if path is not None:
        kind = plot_format(path)
        with replacing(path) as file:
            figure.savefig(file, format=kind)
    return figure
