"""The ways in which a measurement ends without a figure."""


class BenchError(Exception):
    """The benchmark cannot go on, for a reason that the user can mend."""


class DeviceFaultError(Exception):
    """The device lost, damaged or leaked packets, so it gets no figure."""


class UnavailableError(Exception):
    """A topic cannot run on this testbed. The others can."""
