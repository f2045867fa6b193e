"""Where Flipwise keeps its files, for the library and the site alike."""

import os
from pathlib import Path


def data_folder() -> Path:
    return Path(os.environ.get("FLIPWISE_DATA_DIR") or "~/.flipwise").expanduser().resolve()
