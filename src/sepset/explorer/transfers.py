"""Uploads and downloads. Files travel through the browser, so the server is never told a path."""

from collections.abc import Sequence
from pathlib import Path

import sepset as ss
from sepset.errors import collecting_warnings
from sepset.explorer.document import Document
from sepset.explorer.kinds import kind_of
from sepset.explorer.models import with_notes
from sepset.explorer.scene import Scene
from sepset.explorer.temporary_files import stem_and_extension, temporary_path_for
from sepset.files import format_suffix
from sepset.xlsx.reading import Workbook


def read_scene(name: str, content: bytes) -> Scene:
    """Read an uploaded network file as a new scene."""
    with temporary_path_for(name) as path:
        path.write_bytes(content)
        if isinstance(net := ss.read(path), ss.DAG):
            raise ss.InvalidArgument(
                f"{name} holds a graph with no tables, so it cannot be opened here. `sepset fit` "
                "makes a network of it and a table of data, and `sepset identify` says what to "
                "adjust for."
            )
        return Scene(Document.opened(net, stem_and_extension(name)[0]))


def is_table(name: str, content: bytes) -> bool:
    """Whether an uploaded workbook is a table of cases, as against a network's."""
    with temporary_path_for(name) as path:
        path.write_bytes(content)
        return not Workbook(path, ss.ParseError).holds_network()


def network_file(scene: Scene, name: str, rename: bool) -> bytes:
    """Return the bytes of the scene's network, in the format that `name` implies."""
    net = scene.document.net_with_positions
    with temporary_path_for(name) as path:
        if rename and format_suffix(name) not in (".uai", ".dagitty"):  # which have no titles
            net = _with_lost_names_as_titles(net, path)
        ss.write(net, path, rename=rename)
        return path.read_bytes()


def _with_lost_names_as_titles(net: ss.Network, path: Path) -> ss.Network:
    """Find, by a trial, the nodes that the format renames. Those with no title get their name."""
    with collecting_warnings():
        ss.write(net, path, rename=True)
        kept = set(ss.read(path).names)
    lost = (node for node in net.values() if node.name not in kept)
    return with_notes(net, {node.name: {"title": node.title or node.name} for node in lost})


def picture_file(scene: Scene, name: str, bars: bool, trail: Sequence[str]) -> bytes:
    """Return the bytes of a picture of the scene, in the format that `name` implies."""
    with temporary_path_for(name) as path:
        kind_of(scene.document).draw(scene, path, bars, trail)
        return path.read_bytes()
