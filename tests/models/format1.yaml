# Every feature of format 1, with made-up figures. Never edit this file: every release must open it as it stands.
format: 1
name: format-one
description: "A fixture: not a real machine"
gpu: Example GPU
sources:
  - &paper Doe et al., Table 2

host_link:
  name: Example link
  both_ways:
    h2d: {value: 80%, spread: 10%, origin: measured}
    d2h: 90%
  pinned:
    latency: 2 us
    h2d:
      bandwidth: {value: 25 GB/s, spread: 4%, origin: published, source: *paper}
      points:
        - {size: 1 KiB, correction: 1.2, spread: 3%}
        - {size: 1 MiB, correction: 1.0}
    d2h:
      bandwidth: 160 Gb/s
      latency: 1.5 us

host:
  launch_latency: 4 us
  sync_latency:
    value: 6 us
    origin: assumed
    source: A guess
  pageable:
    bandwidth: 10 GB/s
    latency: 7 us
