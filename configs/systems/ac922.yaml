format: 1
name: ac922
description: IBM AC922, a V100 on NVLink 2 to the POWER9 of its own socket
sources:
  - &commscope
    Size sweep of an AC922 in github.com/cwpearson/ms-thesis@8fe9f47, data/microbench
  - &lutz
    No figure for copies; kernels keep about 96% if Figure 1 of Lutz et al., doi:10.1145/3318464.3389705,
    shows both directions together
  - &like_h100
    No published figure of this kind; taken to be as on the x86 hosts of H100 and H200 that we measured

host_link:
  name: NVLink 2 x3
  both_ways:
    h2d: {value: 96%, spread: 20%, origin: assumed, source: *lutz}
    d2h: {value: 96%, spread: 20%, origin: assumed, source: *lutz}
  # The sweep timed single copies with their launch, 14 to 19 us at the least, which is not the cost in a queue.
  # So the points hold each size's time over that of 256 B, on top of the assumed latency.
  # Lutz et al. set the spread, at 63 GiB/s.
  pinned:
    h2d:
      bandwidth: {value: 70.5 GB/s, spread: 4%, origin: published, source: *commscope}
      latency: {value: 2.5 us, spread: 50%, origin: assumed, source: *like_h100}
      points:
        - {size:   4 KiB, correction: 1.00}
        - {size: 256 KiB, correction: 1.31}
        - {size:   1 MiB, correction: 1.20}
        - {size:   4 MiB, correction: 1.11}
        - {size:  16 MiB, correction: 1.04}
        - {size:  64 MiB, correction: 1.01}
        - {size: 256 MiB, correction: 1.00}
        - {size:   1 GiB, correction: 1.00}
    d2h:
      bandwidth: {value: 70.6 GB/s, spread: 4%, origin: published, source: *commscope}
      latency: {value: 1.5 us, spread: 50%, origin: assumed, source: *like_h100}
      points:
        - {size:   4 KiB, correction: 1.00}
        - {size: 256 KiB, correction: 1.59}
        - {size:   1 MiB, correction: 1.58}
        - {size:   4 MiB, correction: 1.52}
        - {size:  16 MiB, correction: 1.16}
        - {size:  64 MiB, correction: 1.05}
        - {size: 256 MiB, correction: 1.00}
        - {size:   1 GiB, correction: 1.00}

host:
  launch_latency: {value: 3.5 us, spread: 50%, origin: assumed, source: *like_h100}
  sync_latency: {value: 5.5 us, spread: 50%, origin: assumed, source: *like_h100}
  # At 8 GiB the rates fall to 27.5 GB/s up and 9.2 down.
  pageable:
    h2d:
      bandwidth: {value: 33.1 GB/s, spread: 20%, origin: published, source: *commscope}
      latency: {value: 2.5 us, spread: 50%, origin: assumed, source: *like_h100}
      points:
        - {size:   4 KiB, correction: 1.00}
        - {size: 256 KiB, correction: 1.58}
        - {size: 512 KiB, correction: 1.52}
        - {size:   1 MiB, correction: 1.46}
        - {size:   2 MiB, correction: 1.33}
        - {size:   4 MiB, correction: 1.28}
        - {size:   8 MiB, correction: 1.71}
        - {size:  16 MiB, correction: 2.02}
        - {size:  32 MiB, correction: 1.01}
        - {size:  64 MiB, correction: 1.00}
        - {size: 128 MiB, correction: 1.00}
        - {size: 256 MiB, correction: 1.00}
        - {size: 512 MiB, correction: 1.00}
        - {size:   1 GiB, correction: 1.02}
    d2h:
      bandwidth: {value: 14.1 GB/s, spread: 35%, origin: published, source: *commscope}
      latency: {value: 7.2 us, spread: 50%, origin: assumed, source: *like_h100}
      points:
        - {size:   4 KiB, correction: 1.00}
        - {size: 256 KiB, correction: 0.94}
        - {size: 512 KiB, correction: 0.83}
        - {size:   1 MiB, correction: 0.78}
        - {size:   2 MiB, correction: 0.65}
        - {size:   4 MiB, correction: 0.62}
        - {size:   8 MiB, correction: 0.63}
        - {size:  16 MiB, correction: 0.73}
        - {size:  32 MiB, correction: 0.74}
        - {size:  64 MiB, correction: 0.77}
        - {size: 128 MiB, correction: 0.97}
        - {size: 256 MiB, correction: 0.99}
        - {size: 512 MiB, correction: 1.00}
        - {size:   1 GiB, correction: 1.03}
