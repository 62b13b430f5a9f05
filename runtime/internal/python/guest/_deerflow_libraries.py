"""Fits the pack's libraries to the sandbox."""

import copy
import dataclasses
import functools
import os
import sys
from collections.abc import Iterator
from typing import Any

from _deerflow_host import after_import, around_import

FONT = "/usr/share/fonts/truetype/wqy-microhei.ttc"
# These are what scripts ask for on Windows, macOS and Linux. Each gets the one font.
FONT_NAMES = (
    "SimHei, SimSun, NSimSun, KaiTi, FangSong, DengXian, Microsoft YaHei, Microsoft YaHei UI, Microsoft JhengHei, 黑体, 宋体, 楷体, 仿宋, 微软雅黑, "
    "Arial Unicode MS, PingFang SC, PingFang TC, PingFang HK, Heiti SC, Heiti TC, Songti SC, STHeiti, STSong, Hiragino Sans GB, Hiragino Sans, "
    "Noto Sans CJK SC, Noto Sans CJK TC, Noto Sans CJK JP, Noto Serif CJK SC, Noto Sans SC, Source Han Sans SC, Source Han Sans CN, "
    "WenQuanYi Micro Hei, WenQuanYi Zen Hei, Droid Sans Fallback, AR PL UMing CN, MS Gothic, Meiryo, Yu Gothic, Malgun Gothic"
)
NO_JPEG = (
    "this sandbox can't read or write the pixels of a JPEG, so save pictures as PNG. "
    "A JPEG file can still be put as it is into a docx, a pptx, an xlsx or a reportlab PDF"
)


def fit() -> None:
    around_import("matplotlib", fit_matplotlib)
    around_import("matplotlib.font_manager", fit_fonts)
    after_import("matplotlib._mathtext", fit_formulas)
    # There is no screen, and scripts that save a chart often show it too.
    after_import("matplotlib.backend_bases", lambda module: setattr(module.FigureManagerBase, "show", lambda self: None))
    after_import("pandas.core.dtypes.common", fit_pandas_int)
    after_import("numpy._core._methods", lambda module: vars(module).update(umr_sum=widening(module.umr_sum), umr_prod=widening(module.umr_prod)))
    after_import("numpy._core.fromnumeric", fit_numpy_reductions)
    after_import("PIL.Image", fit_pillow)
    after_import("reportlab.pdfgen.canvas", fit_canvas)
    after_import("tqdm.std", lambda module: setattr(module.tqdm, "monitor_interval", 0))


def close_files() -> None:
    """Closes the fonts that start-up has used, since a snapshot can hold no open file."""
    if fonts := sys.modules.get("matplotlib.font_manager"):
        fonts._get_font.cache_clear()


def fit_pillow(image: Any) -> None:
    def refuse(*args: object) -> None:
        raise OSError(NO_JPEG)

    vars(image.core).update(jpeg_decoder=refuse, jpeg_encoder=refuse)


def fit_canvas(canvas: Any) -> None:
    """Lets an ImageReader's JPEG be drawn. It goes into the PDF as it is, and drawImage wants its pixels only to name it."""

    @functools.wraps(original := canvas.Canvas.drawImage)
    def draw(self: Any, image: Any, *args: Any, **options: Any) -> Any:
        if isinstance(image, canvas.ImageReader) and (file := image.jpeg_fh()):
            image = copy.copy(image)
            image._data, image._dataA = file.read(), None
        return original(self, image, *args, **options)

    canvas.Canvas.drawImage = draw


def fit_pandas_int(common: Any) -> None:
    """Makes astype(int) give 64 bits, as it does on any machine that a script was written for."""
    original = common.pandas_dtype
    common.pandas_dtype = lambda dtype: original("int64" if dtype is int or isinstance(dtype, str) and dtype == "int" else dtype)


def widening(reduce: Any) -> Any:
    """Keeps a sum or a product from wrapping around at 32 bits. One that fits keeps its type, so it can still be an index."""

    def widened(array: Any, axis: Any = None, dtype: Any = None, out: Any = None, *args: Any, **options: Any) -> Any:
        narrow = getattr(array, "dtype", None)
        if dtype is not None or out is not None or narrow is None or narrow.kind not in "iu" or narrow.itemsize == 8:
            return reduce(array, axis, dtype, out, *args, **options)
        result = reduce(array, axis, narrow.kind + "8", None, *args, **options)
        usual = result.astype(narrow.kind + "4")
        return usual if (usual == result).all() else result

    return widened


def fit_numpy_reductions(module: Any) -> None:
    def reduction(values: Any, ufunc: Any, method: str, axis: Any, dtype: Any, out: Any, **options: Any) -> Any:
        if method not in ("sum", "prod") or type(values) not in (list, tuple, range, module.mu.ndarray):
            return original(values, ufunc, method, axis, dtype, out, **options)
        return widening(lambda array, *args: original(array, ufunc, method, *args, **options))(module.asarray(values), axis, dtype, out)

    original = module._wrapreduction
    module._wrapreduction = reduction


def fit_matplotlib(matplotlib: Any) -> Iterator[None]:
    """Keeps matplotlib from making folders for its settings among the user's files."""
    folder, given = "/usr/share/fonts", os.environ.get("MPLCONFIGDIR")
    os.environ["MPLCONFIGDIR"] = folder
    try:
        yield
    finally:
        del os.environ["MPLCONFIGDIR"]
        if given is not None:
            os.environ["MPLCONFIGDIR"] = given
    matplotlib.get_configdir = matplotlib.get_cachedir = lambda: folder
    matplotlib.rcParams["backend"] = "agg"


def fit_formulas(mathtext: Any) -> None:
    """Makes Chinese text work in a label that also has a formula, which chooses its fonts in another way."""

    def glyph(self: Any, name: str, kind: str, symbol: str) -> Any:
        if len(symbol) == 1 and ("\u2e80" <= symbol <= "\ud7af" or "\uff00" <= symbol <= "\uffef"):
            font = mathtext.get_font(FONT)
            if font.get_char_index(ord(symbol)):
                return font, ord(symbol), False
        return original(self, name, kind, symbol)

    original = mathtext.UnicodeFonts._get_glyph
    mathtext.UnicodeFonts._get_glyph = glyph


def fit_fonts(fonts: Any) -> Iterator[None]:
    """Makes Chinese text work in any font: a glyph that one lacks comes from the pack's, or else from DejaVu."""
    import logging
    import threading

    # The first listing of fonts sets a timer for a warning, and warns that it can't be saved.
    log, start = logging.getLogger(fonts.__name__), threading.Timer.start
    log.disabled, threading.Timer.start = True, lambda self: None  # type: ignore[method-assign]
    try:
        yield
    finally:
        log.disabled, threading.Timer.start = False, start  # type: ignore[method-assign]

    manager = fonts.fontManager
    entry = fonts.ttfFontProperty(fonts.get_font(FONT))
    manager.ttflist = [font for font in manager.ttflist if font.name != entry.name]
    manager.ttflist += [dataclasses.replace(entry, name=name, weight=weight) for name in FONT_NAMES.split(", ") for weight in (400, 700)]
    fallbacks = [manager.findfont(entry.name), manager.findfont("DejaVu Sans")]
    find = fonts.FontManager._find_fonts_by_props

    def with_fallbacks(self: Any, prop: Any, fontext: str = "ttf", *args: Any, **options: Any) -> Any:
        found = find(self, prop, fontext, *args, **options)
        return found + [path for path in fallbacks if fontext == "ttf" and path not in found]

    fonts.FontManager._find_fonts_by_props = with_fallbacks
