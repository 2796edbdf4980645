"""Small networks that come with the package, for trying things out."""

from pathlib import Path

from symmorse.errors import InputError, quoted
from symmorse.networks import Network, load


def example(name: str) -> Network:
    """A bundled network. On the command line it is `example:NAME`."""
    files = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.json"))}
    for known, path in files.items():
        if known.lower() == name.lower():
            return load(path)
    raise InputError(f"no example is called {quoted(name)}; there are {', '.join(files)}")
