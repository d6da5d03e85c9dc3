"""Reading and writing a network in the format that its file's extension names."""

from pathlib import Path
from types import ModuleType

from sepset.errors import InvalidArgument, ParseError, SepsetError, listing
from sepset.files import DAMAGED_GZIP, PathLike, encoding_of, format_suffix, open_bytes, replacing
from sepset.formats import bif
from sepset.labels import Labels
from sepset.model.network import Network

_FORMATS = {".bif": bif}
_EXAMPLES = Path(__file__).parent / "examples"


def read(path: PathLike) -> Network:
    """Read a network file. The extension names the format, and may be followed by .gz.

    >>> import sepset as ss
    >>> ss.write(ss.example("asia"), "asia.bif.gz")
    >>> ss.read("asia.bif.gz")
    <Network of 8 variables, 8 arcs and 18 parameters>
    """
    with open_bytes(path) as file:
        form = _format_of(path, ParseError)
        try:
            data = file.read()
        except DAMAGED_GZIP as error:
            raise ParseError(f"{path}: the gzip data is damaged or cut short ({error}).") from None
    if (encoding := encoding_of(data)) is None:
        raise ParseError(f"{path}: this is no text in UTF-8, UTF-16 or Windows-1252.")
    text = data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
    network: Network = form.parse(text, str(path))
    return network


def write(net: Network, path: PathLike) -> None:
    """Write a network, with every digit needed to read it back. A failure changes no file.

    >>> import sepset as ss
    >>> ss.write(ss.example("flu"), "flu.bif")
    >>> ss.read("flu.bif") == ss.example("flu")
    True
    """
    if not isinstance(net, Network):
        raise InvalidArgument(f"write takes a Network and then a path, not a {type(net).__name__}.")
    form = _format_of(path, InvalidArgument)
    with replacing(path) as file:
        file.write("".join(form.render(net)).encode())


def example(name: str) -> Network:
    """One of the networks that come with sepset: asia, burglary, car, flu or radio.

    >>> example("burglary").names
    ('Burglary', 'Earthquake', 'Alarm', 'JohnCalls', 'MaryCalls')
    """
    paths = sorted(_EXAMPLES.glob("*.bif"))
    return read(paths[Labels(path.stem for path in paths).index(name, "example")])


def _format_of(path: PathLike, error: type[SepsetError]) -> ModuleType:
    if format_suffix(path) not in _FORMATS:
        raise error(f"{path}: a network file's name must end in one of {listing(_FORMATS, 20)}.")
    return _FORMATS[format_suffix(path)]
