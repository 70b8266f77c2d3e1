"""SciPy's filters and transforms."""

from __future__ import annotations

from leaklint.interpreter.core import Call, Handler, Value
from leaklint.interpreter.library import Library, takes
from leaklint.libraries.common import each
from leaklint.libraries.tables import filters, methods, time
from leaklint.libraries.tables.filters import one_sided, smoothed


def _placed(handler: Handler) -> Handler:
    """An `origin` moves the window, most often to make it a trailing one."""
    return lambda call: (handler if call.const("origin") in (None, 0) else one_sided)(call)


def _decimate(call: Call) -> Value:
    return (one_sided if call.const("zero_phase") is False else smoothed)(call)


def _in(module: str, table: dict[str, Handler]) -> dict[str, Handler]:
    return {f"{module}.{name}": handler for name, handler in table.items()}


_SIGNAL: dict[str, Handler] = {
    "savgol_filter": takes("x as table, window_length, polyorder, deriv, delta, axis=-1", smoothed),
    "filtfilt": takes("b, a, x as table, axis=-1", smoothed),
    "sosfiltfilt": takes("sos, x as table, axis=-1", smoothed),
    "lfilter": takes("b, a, x as table, axis=-1", one_sided),
    "sosfilt": takes("sos, x as table, axis=-1", one_sided),
    "whittaker_henderson": takes("signal as table", filters.two_sided(filters.Decomposition)),
    "detrend": takes("data as table, axis=-1", smoothed),
    "hilbert": takes("x as table, N, axis=-1", smoothed),
    "envelope": takes("z as table, *, axis=-1", filters.two_sided(filters.Components)),
    "resample": takes("x as table, num, t, axis=0", smoothed),
    "resample_poly": takes("x as table, up, down, axis=0", smoothed),
    "decimate": takes("x as table, q, n, ftype, axis=-1, zero_phase", _decimate),
    **each(
        "medfilt wiener order_filter cspline1d qspline1d symiirorder1 symiirorder2",
        takes("volume|im|a|signal|input as table", filters.along_every_axis),
    ),
    **each(
        "convolve correlate fftconvolve oaconvolve",
        takes("in1 as table, in2 as other, mode", filters.convolved),
    ),
}

_IMAGE: dict[str, Handler] = {
    **each(
        "gaussian_filter1d uniform_filter1d maximum_filter1d minimum_filter1d convolve1d "
        "correlate1d spline_filter1d",
        takes("input as table, sigma|size|weights|order, axis=-1", _placed(smoothed)),
    ),
    **each(
        "gaussian_filter uniform_filter median_filter maximum_filter minimum_filter "
        "percentile_filter rank_filter generic_filter generic_filter1d vectorized_filter convolve "
        "correlate spline_filter gaussian_laplace gaussian_gradient_magnitude laplace grey_opening "
        "grey_closing grey_dilation grey_erosion",
        takes("input as table", _placed(filters.along_every_axis)),
    ),
    "shift": takes(
        "input as table, shift as periods",
        methods.on_first_argument(
            lambda call: time.shift(call) if call.table.data.series else methods.same(call)
        ),
    ),
}

LIBRARY = Library(
    packages=("scipy",),
    calls={
        **_in("signal", _SIGNAL),
        **_in("ndimage", _IMAGE),
        **_in("ndimage.filters", _IMAGE),
        **each(
            "UnivariateSpline LSQUnivariateSpline make_smoothing_spline make_lsq_spline",
            takes("x, y as table", filters.two_sided(filters.Decomposition)),
        ),
        "interpolation.shift": _IMAGE["shift"],
        **each("fft rfft hfft", takes("x as table, n, axis=-1", filters.transformed)),
        **each("ifft irfft ihfft", takes("x as table, n, axis=-1", smoothed)),
        **each("dct dst", takes("x as table, type, n, axis=-1", filters.transformed)),
        **each("idct idst", takes("x as table, type, n, axis=-1", smoothed)),
    },
)
