"""Small networks that come with the package, for trying things out."""

import difflib
from pathlib import Path

from symmorse.errors import InputError, quoted
from symmorse.networks import Network, load


def example(name: str) -> Network:
    """A bundled network. On the command line it is `example:NAME`."""
    files = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.json"))}
    for known, path in files.items():
        if known.lower() == name.lower():
            return load(path)
    close = difflib.get_close_matches(name.upper(), files, n=4, cutoff=0.75)
    plain = [known for known in files if known.islower()]
    hint = f"did you mean {', '.join(close)}?" if close else f"try {', '.join(plain)}, or KK-3.26c"
    raise InputError(f"no example is called {quoted(name)}; {hint}")
