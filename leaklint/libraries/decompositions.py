"""Libraries that take a whole series apart into modes or wavelets, or smooth it."""

from __future__ import annotations

from leaklint.interpreter.core import Call, Scalar, Table, Value
from leaklint.interpreter.library import Library, takes
from leaklint.interpreter.lists import Seq, pair
from leaklint.libraries.common import each
from leaklint.libraries.tables import cells, filters
from leaklint.libraries.tables.filters import Components, two_sided
from leaklint.trace.kinds import Content

_MODES = takes("S|x as table", two_sided(Components))


class Sifter(Value):
    """`EMD()` and its like, which keep the modes of the latest series."""

    def __init__(self, call: Call) -> None:
        # pyhht is given the series when it is made.
        self.modes = _MODES(call) if call.data(0) else Scalar()

    def call(self, call: Call) -> Value:
        self.modes = _MODES(call)
        return self.modes

    def method(self, call: Call) -> Value:
        if call.name in ("emd", "eemd", "ceemdan"):
            return self.call(call)
        if call.name.startswith("get_imfs_and") and isinstance(self.modes, Components):
            return pair(self.modes, Table(self.modes.series))
        return self.modes if call.name == "decompose" else Scalar()


MODES = Library(
    packages=("PyEMD", "pyhht", "emd", "vmdpy", "ewtpy"),
    calls={
        **each("EMD EEMD CEEMDAN EmpiricalModeDecomposition", Sifter),
        **each(
            "sift ensemble_sift mask_sift iterated_mask_sift complete_ensemble_sift",
            takes("X as table", two_sided(filters.side_by_side)),
        ),
        "VMD": takes("f as table", two_sided(lambda s: pair(Components(s), Scalar(), Scalar()))),
        "EWT1D": takes(
            "f as table", two_sided(lambda s: pair(filters.side_by_side(s), Scalar(), Scalar()))
        ),
    },
)


class Kalman(Value):
    def method(self, call: Call) -> Value:
        if call.name not in ("smooth", "filter"):
            return self
        estimate = filters.smoothed if call.name == "smooth" else filters.one_sided
        return pair(takes("X as table", estimate)(call), Scalar())


SMOOTHERS = Library(
    packages=("pykalman", "skimage"),
    calls={
        **each("KalmanFilter UnscentedKalmanFilter", lambda call: Kalman()),
        **each(
            "denoise_wavelet denoise_tv_chambolle",
            takes("image as table", filters.along_every_axis),
        ),
    },
)

_LEVELS = two_sided(lambda series: Seq((), Table(series)), Content.COEFFICIENTS)

WAVELETS = Library(
    packages=("pywt",),
    calls={
        "wavedec": takes("data as table, wavelet, mode, level, axis=-1", _LEVELS),
        "mra": takes("data as table, wavelet, level, axis=-1", two_sided(Components)),
        "swt": takes(
            "data as table, wavelet, level, start_level, axis=-1",
            two_sided(lambda series: Seq((), filters.several(2)(series)), Content.COEFFICIENTS),
        ),
        "dwt": takes(
            "data as table, wavelet, mode, axis=-1",
            two_sided(filters.several(2), Content.COEFFICIENTS),
        ),
        "cwt": takes(
            "data as table, *, axis=-1", two_sided(lambda s: pair(Components(s), Scalar()))
        ),
        "waverec": takes("coeffs as table, wavelet, mode, axis=-1", filters.smoothed),
        **each("iswt imra", takes("coeffs|mra_coeffs as table, *, axis=-1", filters.smoothed)),
        **each("idwt threshold threshold_firm", cells.function),
    },
)
