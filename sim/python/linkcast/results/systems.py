"""The results of `systems()` and `system()`."""

import json

from .record import Listing, Record, Result, Rows


class Figure(Record):
    """A number about hardware. Its `origin` is measured, published or assumed, and `spread` is its uncertainty."""

    origin: str
    source: str
    spread: float


class Rate(Figure):
    """A bandwidth."""

    bytes_per_second: float


class Latency(Figure):
    """A time."""

    ns: float


class Share(Figure):
    """The share of a rate that is kept."""

    share: float


class CurvePoint(Record):
    """How far copies of one size are from the straight line."""

    bytes: int
    correction: float
    spread: float


class Curve(Record):
    """A copy's time against its size."""

    bandwidth: Rate
    latency: Latency
    points: Rows[CurvePoint]


class Curves(Record):
    """A curve for each direction."""

    h2d: Curve
    d2h: Curve


class KnownCurves(Record):
    """A curve for each direction that has one."""

    h2d: Curve | None
    d2h: Curve | None


class Shares(Record):
    """A share for each direction."""

    h2d: Share
    d2h: Share


class Link(Record):
    """One kind of link."""

    name: str
    pinned: Curves
    both_ways: Shares
    methods: dict[str, KnownCurves]
    random_access: KnownCurves
    load_latency: Latency | None


class Host(Record):
    """The figures that belong to the host."""

    pageable: Curves
    launch_latency: Latency
    sync_latency: Latency


class Connection(Record):
    """Two nodes of the machine, and the kind of link between them."""

    link: str
    from_: str
    to: str
    lanes: int


class DirectAccess(Record):
    """What reaches a GPU without a stop in host memory."""

    peers: bool
    peers_over_pcie: bool
    peers_across_cpus: bool
    storage: bool
    network: bool


class Network(Record):
    """The cards that join this machine to others."""

    link: Link
    cards: int
    gpudirect_rdma: bool


class Regime(Figure):
    """The fitted figures of one of NCCL's algorithms and protocols."""

    start_ns: float
    step_ns: float
    efficiency: float
    drain: float
    overlap: float
    fill: float
    message_ns: float
    growth: float
    channel_bytes_per_second: float | None


class System(Result):
    """A machine. It serves wherever a system's name does. `save()` takes .yaml and .json."""

    _ENDINGS = ("yaml", "json")

    name: str
    description: str
    link: str
    h2d: Rate
    d2h: Rate
    gpu: str
    gpus: int
    gpus_per_node: int
    host_link: Link
    host: Host
    links: dict[str, Link]
    topology: Rows[Connection]
    direct: DirectAccess
    copy_engines: int
    network: Network | None
    collectives: dict[str, Regime]

    @classmethod
    def _opened(cls, forms: dict[str, str], reference: str) -> "System":
        (fields,) = json.loads(forms.pop("json"))["systems"]
        return cls(fields, forms | {"reference": reference})

    def _reference(self) -> str:
        """The shipped name, or the file's path."""
        return self._forms.get("reference", self.name)

    def _row(self) -> dict[str, object]:
        row = super()._row()
        return {key: value for key, value in row.items() if "." not in key or key.startswith(("h2d.", "d2h."))}

    def to_yaml(self) -> str:
        """Its system file."""
        return self._form("yaml")


class Systems(Listing[System]):
    """The shipped machines. An index is a position or a name."""

    _KEY = "systems"

    systems: Rows[System]
