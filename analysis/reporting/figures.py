"""A figure, and the one style in which all are drawn."""

import io
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: Okabe and Ito's colours, which stay distinct under colour blindness, and a marker for each.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
MARKERS = "os^Dv<>"
GREY = "#7a7e8c"
_STYLE: dict[Any, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 10,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",  # the reader's fonts cover more scripts than matplotlib's
    "svg.hashsalt": "flipwise",
    "text.parse_math": False,  # a $ in a name is a dollar sign
}
_UNDATED = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}
_DRAWING = threading.Lock()  # matplotlib's settings are global


@dataclass(frozen=True)
class Figure:
    caption: str
    x_label: str
    y_label: str
    draw: Callable[["Axes"], object]
    height: float = 3.2

    def files(self, stamp: str = "") -> dict[str, bytes]:
        """The figure as "svg" and "pdf". A stamp, such as "Simulated data", is drawn on it."""
        # Slow to import, and most commands draw nothing.
        import matplotlib.figure

        with _DRAWING, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            figure = matplotlib.figure.Figure(figsize=(4.4, self.height), layout="constrained")
            axes = figure.add_subplot(xlabel=self.x_label, ylabel=self.y_label)
            self.draw(axes)
            axes.set_title(stamp, loc="right", color=COLOURS[1], fontsize=9)
            files = {}
            for kind, metadata in _UNDATED.items():
                buffer = io.BytesIO()
                figure.savefig(buffer, format=kind, metadata=metadata, dpi=200)
                figure.set_layout_engine("none")  # laid out once, for both files
                files[kind] = buffer.getvalue()
            return files
