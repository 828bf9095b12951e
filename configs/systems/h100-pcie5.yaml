format: 1
name: h100-pcie5
description: An H100 on PCIe 5.0 x16 in a shared virtual machine
gpu: NVIDIA H100 80GB HBM3
sources:
  - &source1 A size sweep on an H100 with driver 580

# One copy in a queue of copies takes (latency + size / bandwidth) * correction.
host_link:
  name: PCIe 5.0 x16
  both_ways:  # the share of its rate that a direction keeps while the other is busy
    h2d: {value: 76.9%, spread: 15%, origin: measured, source: *source1}
    d2h: {value: 90.4%, spread: 10%, origin: measured, source: *source1}
  pinned:
    h2d:
      bandwidth: {value: 51.57 GB/s, spread: 3%, origin: measured, source: *source1}
      latency: {value: 2.469 us, spread: 3%, origin: measured, source: *source1}
      points:
        - {size:     4 B, correction: 1.006, spread: 3%}
        - {size:    16 B, correction: 1.002, spread: 3%}
        - {size:    64 B, correction: 1.011, spread: 3%}
        - {size:   256 B, correction: 1.053, spread: 3%}
        - {size:   1 KiB, correction: 1.101, spread: 3%}
        - {size:   4 KiB, correction: 1.117, spread: 3%}
        - {size:   8 KiB, correction: 1.132, spread: 3%}
        - {size:  16 KiB, correction: 1.170, spread: 3%}
        - {size:  32 KiB, correction: 1.191, spread: 3%}
        - {size:  64 KiB, correction: 1.174, spread: 3%}
        - {size: 128 KiB, correction: 1.139, spread: 3%}
        - {size: 256 KiB, correction: 1.096, spread: 3%}
        - {size: 512 KiB, correction: 1.048, spread: 3%}
        - {size:   1 MiB, correction: 1.037, spread: 3%}
        - {size:   2 MiB, correction: 1.012, spread: 3%}
        - {size:   4 MiB, correction: 0.990, spread: 3%}
        - {size:   8 MiB, correction: 0.989, spread: 3%}
        - {size:  16 MiB, correction: 0.986, spread: 3%}
        - {size:  32 MiB, correction: 0.988, spread: 3%}
        - {size:  64 MiB, correction: 1.002, spread: 3%}
        - {size: 128 MiB, correction: 1.005, spread: 3%}
        - {size: 256 MiB, correction: 1.000, spread: 3%}
        - {size: 512 MiB, correction: 0.989, spread: 3%}
        - {size:   1 GiB, correction: 0.992, spread: 3%}
    d2h:
      bandwidth: {value: 54.28 GB/s, spread: 3%, origin: measured, source: *source1}
      latency: {value: 1.537 us, spread: 3%, origin: measured, source: *source1}
      points:
        - {size:     4 B, correction: 1.008, spread: 3%}
        - {size:    16 B, correction: 1.047, spread: 3%}
        - {size:    64 B, correction: 1.002, spread: 3%}
        - {size:   256 B, correction: 1.014, spread: 3%}
        - {size:   1 KiB, correction: 1.029, spread: 3%}
        - {size:   4 KiB, correction: 1.018, spread: 3%}
        - {size:   8 KiB, correction: 1.007, spread: 3%}
        - {size:  16 KiB, correction: 0.996, spread: 3%}
        - {size:  32 KiB, correction: 0.997, spread: 3%}
        - {size:  64 KiB, correction: 1.018, spread: 3%}
        - {size: 128 KiB, correction: 1.015, spread: 3%}
        - {size: 256 KiB, correction: 1.001, spread: 3%}
        - {size: 512 KiB, correction: 0.993, spread: 3%}
        - {size:   1 MiB, correction: 0.991, spread: 3%}
        - {size:   2 MiB, correction: 0.994, spread: 3%}
        - {size:   4 MiB, correction: 0.993, spread: 3%}
        - {size:   8 MiB, correction: 0.994, spread: 3%}
        - {size:  16 MiB, correction: 0.997, spread: 3%}
        - {size:  32 MiB, correction: 1.001, spread: 3%}
        - {size:  64 MiB, correction: 1.000, spread: 3%}
        - {size: 128 MiB, correction: 1.002, spread: 3%}
        - {size: 256 MiB, correction: 1.003, spread: 3%}
        - {size: 512 MiB, correction: 0.999, spread: 3%}
        - {size:   1 GiB, correction: 0.997, spread: 3%}

host:
  launch_latency: {value: 3.93 us, spread: 20%, origin: measured, source: *source1}
  sync_latency: {value: 5.8 us, spread: 15%, origin: measured, source: *source1}
  pageable:
    h2d:
      bandwidth: {value: 6.934 GB/s, spread: 10%, origin: measured, source: *source1}
      latency: {value: 2.496 us, spread: 10%, origin: measured, source: *source1}
      points:
        - {size:     4 B, correction: 1.000, spread: 10%}
        - {size:    16 B, correction: 0.998, spread: 10%}
        - {size:    64 B, correction: 0.991, spread: 10%}
        - {size:   256 B, correction: 0.974, spread: 10%}
        - {size:   1 KiB, correction: 0.936, spread: 10%}
        - {size:   4 KiB, correction: 0.867, spread: 10%}
        - {size:   8 KiB, correction: 0.874, spread: 10%}
        - {size:  16 KiB, correction: 0.902, spread: 10%}
        - {size:  32 KiB, correction: 0.898, spread: 10%}
        - {size:  64 KiB, correction: 0.583, spread: 10%}
        - {size: 128 KiB, correction: 0.428, spread: 10%}
        - {size: 256 KiB, correction: 0.417, spread: 10%}
        - {size: 512 KiB, correction: 0.422, spread: 10%}
        - {size:   1 MiB, correction: 0.427, spread: 10%}
        - {size:   2 MiB, correction: 0.444, spread: 10%}
        - {size:   4 MiB, correction: 0.518, spread: 10%}
        - {size:   8 MiB, correction: 0.529, spread: 10%}
        - {size:  16 MiB, correction: 0.538, spread: 10%}
        - {size:  32 MiB, correction: 0.854, spread: 10%}
        - {size:  64 MiB, correction: 0.983, spread: 10%}
        - {size: 128 MiB, correction: 0.991, spread: 10%}
        - {size: 256 MiB, correction: 1.000, spread: 10%}
        - {size: 512 MiB, correction: 0.991, spread: 10%}
        - {size:   1 GiB, correction: 0.988, spread: 10%}
    d2h:
      bandwidth: {value: 12.99 GB/s, spread: 10%, origin: measured, source: *source1}
      latency: {value: 7.086 us, spread: 10%, origin: measured, source: *source1}
      points:
        - {size:     4 B, correction: 0.993, spread: 10%}
        - {size:    16 B, correction: 1.005, spread: 10%}
        - {size:    64 B, correction: 1.007, spread: 10%}
        - {size:   256 B, correction: 1.015, spread: 10%}
        - {size:   1 KiB, correction: 1.023, spread: 10%}
        - {size:   4 KiB, correction: 1.038, spread: 10%}
        - {size:   8 KiB, correction: 1.055, spread: 10%}
        - {size:  16 KiB, correction: 1.081, spread: 10%}
        - {size:  32 KiB, correction: 1.191, spread: 10%}
        - {size:  64 KiB, correction: 1.292, spread: 10%}
        - {size: 128 KiB, correction: 1.333, spread: 10%}
        - {size: 256 KiB, correction: 1.354, spread: 10%}
        - {size: 512 KiB, correction: 1.369, spread: 10%}
        - {size:   1 MiB, correction: 1.350, spread: 10%}
        - {size:   2 MiB, correction: 1.229, spread: 10%}
        - {size:   4 MiB, correction: 1.114, spread: 10%}
        - {size:   8 MiB, correction: 1.022, spread: 10%}
        - {size:  16 MiB, correction: 0.966, spread: 10%}
        - {size:  32 MiB, correction: 0.942, spread: 10%}
        - {size:  64 MiB, correction: 0.946, spread: 10%}
        - {size: 128 MiB, correction: 0.989, spread: 10%}
        - {size: 256 MiB, correction: 1.005, spread: 10%}
        - {size: 512 MiB, correction: 1.007, spread: 10%}
        - {size:   1 GiB, correction: 1.001, spread: 10%}
