format: 1
name: h100-pcie5
description: NVIDIA H100 80GB HBM3 and its host, as calibrated
gpu: NVIDIA H100 80GB HBM3
sources:
  - &source1 linkcast calibrate 0.1.0 on 2026-12-25, with a driver for CUDA 13.0

# One copy in a queue of copies takes (latency + size / bandwidth) * correction.
host_link:
  both_ways:  # the share of its rate that a direction keeps while the other is busy
    h2d: {value: 59.3%, spread: 7.7%, origin: measured, source: *source1}
    d2h: {value: 76%, spread: 9.7%, origin: measured, source: *source1}
  pinned:
    h2d:
      bandwidth: {value: 54.05 GB/s, spread: 7.8%, origin: measured, source: *source1}
      latency: {value: 2.282 us, spread: 0.6%, origin: measured, source: *source1}
      points:
        - {size:     4 B, correction: 0.998, spread: 0.6%}
        - {size:    16 B, correction: 0.997, spread: 0.5%}
        - {size:    64 B, correction: 1.006, spread: 0.6%}
        - {size:   256 B, correction: 1.056, spread: 0.6%}
        - {size:   1 KiB, correction: 1.121, spread: 0.7%}
        - {size:   4 KiB, correction: 1.075, spread: 0.6%}
        - {size:   8 KiB, correction: 1.092, spread: 1.1%}
        - {size:  16 KiB, correction: 1.099, spread: 1.2%}
        - {size:  32 KiB, correction: 1.113, spread: 2.5%}
        - {size:  64 KiB, correction: 1.119, spread: 2.9%}
        - {size: 128 KiB, correction: 1.117, spread: 2.9%}
        - {size: 256 KiB, correction: 1.082, spread: 3.2%}
        - {size: 512 KiB, correction: 1.045, spread: 2.9%}
        - {size:   1 MiB, correction: 1.033, spread: 3.6%}
        - {size:   2 MiB, correction: 1.014, spread: 3.6%}
        - {size:   4 MiB, correction: 1.011, spread: 3.5%}
        - {size:   8 MiB, correction: 1.005, spread: 3.6%}
        - {size:  16 MiB, correction: 1.009, spread: 4.5%}
        - {size:  32 MiB, correction: 1.009, spread: 3.5%}
        - {size:  64 MiB, correction: 1.001, spread: 3.7%}
        - {size: 128 MiB, correction: 0.998, spread: 7.2%}
        - {size: 256 MiB, correction: 1.000, spread: 7.5%}
        - {size: 512 MiB, correction: 1.002, spread: 10.5%}
        - {size:   1 GiB, correction: 1.002, spread: 10.3%}
    d2h:
      bandwidth: {value: 54.88 GB/s, spread: 2.6%, origin: measured, source: *source1}
      latency: {value: 1.651 us, spread: 1.3%, origin: measured, source: *source1}
      points:
        - {size:     4 B, correction: 1.001, spread: 0.3%}
        - {size:    16 B, correction: 0.998, spread: 0.5%}
        - {size:    64 B, correction: 1.004, spread: 3.2%}
        - {size:   256 B, correction: 1.020, spread: 0.4%}
        - {size:   1 KiB, correction: 1.036, spread: 2.5%}
        - {size:   4 KiB, correction: 1.067, spread: 0.5%}
        - {size:   8 KiB, correction: 1.110, spread: 0.9%}
        - {size:  16 KiB, correction: 1.044, spread: 0.7%}
        - {size:  32 KiB, correction: 1.046, spread: 0.8%}
        - {size:  64 KiB, correction: 1.083, spread: 1.2%}
        - {size: 128 KiB, correction: 1.092, spread: 2%}
        - {size: 256 KiB, correction: 1.066, spread: 2%}
        - {size: 512 KiB, correction: 1.033, spread: 0.6%}
        - {size:   1 MiB, correction: 1.030, spread: 1.5%}
        - {size:   2 MiB, correction: 1.007, spread: 1.2%}
        - {size:   4 MiB, correction: 1.021, spread: 1.9%}
        - {size:   8 MiB, correction: 0.997, spread: 1.5%}
        - {size:  16 MiB, correction: 1.019, spread: 2.1%}
        - {size:  32 MiB, correction: 0.997, spread: 4.1%}
        - {size:  64 MiB, correction: 0.999, spread: 2.3%}
        - {size: 128 MiB, correction: 0.999, spread: 1.4%}
        - {size: 256 MiB, correction: 1.003, spread: 2.8%}
        - {size: 512 MiB, correction: 0.999, spread: 3.7%}
        - {size:   1 GiB, correction: 1.001, spread: 3%}

host:
  launch_latency: {value: 3.131 us, spread: 6.7%, origin: measured, source: *source1}
  sync_latency: {value: 5.474 us, spread: 0.8%, origin: measured, source: *source1}
  pageable:
    h2d:
      bandwidth: {value: 7.833 GB/s, spread: 3.2%, origin: measured, source: *source1}
      latency: {value: 1.644 us, spread: 5.9%, origin: measured, source: *source1}
      points:
        - {size:     4 B, correction: 0.989, spread: 3.6%}
        - {size:    16 B, correction: 1.051, spread: 9.5%}
        - {size:    64 B, correction: 1.279, spread: 4.5%}
        - {size:   256 B, correction: 1.280, spread: 6.5%}
        - {size:   1 KiB, correction: 1.243, spread: 8.4%}
        - {size:   4 KiB, correction: 1.183, spread: 7.6%}
        - {size:   8 KiB, correction: 1.165, spread: 13%}
        - {size:  16 KiB, correction: 1.157, spread: 9.7%}
        - {size:  32 KiB, correction: 1.149, spread: 11.3%}
        - {size:  64 KiB, correction: 1.140, spread: 9%}
        - {size: 128 KiB, correction: 1.027, spread: 5.8%}
        - {size: 256 KiB, correction: 1.004, spread: 6.2%}
        - {size: 512 KiB, correction: 0.988, spread: 5.3%}
        - {size:   1 MiB, correction: 0.998, spread: 7.4%}
        - {size:   2 MiB, correction: 0.990, spread: 6.3%}
        - {size:   4 MiB, correction: 0.981, spread: 8.1%}
        - {size:   8 MiB, correction: 0.983, spread: 8.3%}
        - {size:  16 MiB, correction: 0.972, spread: 4.8%}
        - {size:  32 MiB, correction: 0.971, spread: 3.1%}
        - {size:  64 MiB, correction: 0.994, spread: 3.7%}
        - {size: 256 MiB, correction: 0.997, spread: 2.7%}
        - {size:   1 GiB, correction: 1.005, spread: 3.2%}
    d2h:
      bandwidth: {value: 12.36 GB/s, spread: 6.5%, origin: measured, source: *source1}
      latency: {value: 7.464 us, spread: 2.2%, origin: measured, source: *source1}
      points:
        - {size:     4 B, correction: 0.993, spread: 2.6%}
        - {size:    16 B, correction: 1.001, spread: 1.4%}
        - {size:    64 B, correction: 1.004, spread: 2.7%}
        - {size:   256 B, correction: 1.017, spread: 2.3%}
        - {size:   1 KiB, correction: 1.004, spread: 2.3%}
        - {size:   4 KiB, correction: 1.031, spread: 2.5%}
        - {size:   8 KiB, correction: 1.062, spread: 2.3%}
        - {size:  16 KiB, correction: 1.091, spread: 3.4%}
        - {size:  32 KiB, correction: 1.226, spread: 4.3%}
        - {size:  64 KiB, correction: 1.317, spread: 3.8%}
        - {size: 128 KiB, correction: 1.290, spread: 4.9%}
        - {size: 256 KiB, correction: 1.305, spread: 7.9%}
        - {size: 512 KiB, correction: 1.322, spread: 5.5%}
        - {size:   1 MiB, correction: 1.309, spread: 8.1%}
        - {size:   2 MiB, correction: 1.228, spread: 8.1%}
        - {size:   4 MiB, correction: 1.112, spread: 8.3%}
        - {size:   8 MiB, correction: 1.074, spread: 7.8%}
        - {size:  16 MiB, correction: 1.047, spread: 7.7%}
        - {size:  32 MiB, correction: 1.027, spread: 9%}
        - {size:  64 MiB, correction: 1.025, spread: 9.4%}
        - {size: 256 MiB, correction: 1.026, spread: 6.4%}
        - {size:   1 GiB, correction: 0.990, spread: 3.8%}
