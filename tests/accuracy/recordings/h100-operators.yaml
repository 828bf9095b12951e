format: 1
name: h100-operators
description: NVIDIA H100 80GB HBM3 and its host, as calibrated
gpu: NVIDIA H100 80GB HBM3
sources:
  - &source1 linkcast calibrate 0.2.0 on 2027-01-02, with a driver for CUDA 13.0

# One copy in a queue of copies takes (latency + size / bandwidth) * correction.
host_link:
  both_ways:  # the share of its rate that a direction keeps while the other is busy
    h2d: {value: 92.1%, spread: 2%, origin: measured, source: *source1}
    d2h: {value: 91.8%, spread: 0.9%, origin: measured, source: *source1}
  pinned:
    h2d:
      bandwidth: {value: 55.54 GB/s, spread: 0.1%, origin: measured, source: *source1}
      latency: {value: 2.32 us, spread: 0.5%, origin: measured, source: *source1}
      points:
        - {size:     4 B, correction: 0.999, spread: 0.6%}
        - {size:    16 B, correction: 1.001, spread: 0.5%}
        - {size:    64 B, correction: 1.001, spread: 0.5%}
        - {size:   256 B, correction: 1.055, spread: 0.9%}
        - {size:   1 KiB, correction: 1.118, spread: 1%}
        - {size:   4 KiB, correction: 1.047, spread: 0.9%}
        - {size:   8 KiB, correction: 1.058, spread: 1.7%}
        - {size:  16 KiB, correction: 1.058, spread: 1.9%}
        - {size:  32 KiB, correction: 1.063, spread: 2.3%}
        - {size:  64 KiB, correction: 1.065, spread: 3.8%}
        - {size: 128 KiB, correction: 1.047, spread: 2.1%}
        - {size: 256 KiB, correction: 1.027, spread: 1.6%}
        - {size: 512 KiB, correction: 1.023, spread: 1.2%}
        - {size:   1 MiB, correction: 1.013, spread: 0.7%}
        - {size:   2 MiB, correction: 1.008, spread: 0.4%}
        - {size:   4 MiB, correction: 1.005, spread: 0.3%}
        - {size:   8 MiB, correction: 1.004, spread: 0.2%}
        - {size:  16 MiB, correction: 1.003, spread: 0.2%}
        - {size:  32 MiB, correction: 1.003, spread: 0.2%}
        - {size:  64 MiB, correction: 1.001, spread: 0.2%}
        - {size: 128 MiB, correction: 1.000, spread: 0.2%}
        - {size: 256 MiB, correction: 1.000, spread: 0.1%}
        - {size: 512 MiB, correction: 1.000, spread: 0.1%}
        - {size:   1 GiB, correction: 0.999, spread: 0.1%}
    d2h:
      bandwidth: {value: 55.36 GB/s, spread: 0.2%, origin: measured, source: *source1}
      latency: {value: 1.654 us, spread: 1.6%, origin: measured, source: *source1}
      points:
        - {size:     4 B, correction: 0.998, spread: 0.5%}
        - {size:    16 B, correction: 0.998, spread: 3.7%}
        - {size:    64 B, correction: 1.003, spread: 0.5%}
        - {size:   256 B, correction: 1.018, spread: 2.7%}
        - {size:   1 KiB, correction: 1.035, spread: 0.7%}
        - {size:   4 KiB, correction: 1.061, spread: 0.7%}
        - {size:   8 KiB, correction: 1.100, spread: 0.6%}
        - {size:  16 KiB, correction: 1.035, spread: 0.8%}
        - {size:  32 KiB, correction: 1.036, spread: 0.4%}
        - {size:  64 KiB, correction: 1.063, spread: 1.7%}
        - {size: 128 KiB, correction: 1.084, spread: 1%}
        - {size: 256 KiB, correction: 1.047, spread: 1%}
        - {size: 512 KiB, correction: 1.022, spread: 0.5%}
        - {size:   1 MiB, correction: 1.012, spread: 0.9%}
        - {size:   2 MiB, correction: 1.008, spread: 0.5%}
        - {size:   4 MiB, correction: 1.005, spread: 0.5%}
        - {size:   8 MiB, correction: 1.001, spread: 0.3%}
        - {size:  16 MiB, correction: 1.001, spread: 0.8%}
        - {size:  32 MiB, correction: 1.000, spread: 0.5%}
        - {size:  64 MiB, correction: 0.998, spread: 0.4%}
        - {size: 128 MiB, correction: 1.001, spread: 0.2%}
        - {size: 256 MiB, correction: 1.000, spread: 0.1%}
        - {size: 512 MiB, correction: 1.000, spread: 0.1%}
        - {size:   1 GiB, correction: 1.001, spread: 0.2%}
  overhead:
    pinned:
      h2d:
        along: {value: 4.7%, spread: 0%, origin: measured, source: *source1}
        against: {value: 6.6%, spread: 0%, origin: measured, source: *source1}
      d2h:
        along: {value: 6.6%, spread: 0%, origin: measured, source: *source1}
        against: {value: 0%, spread: 0%, origin: measured, source: *source1}
    zero_copy:
      h2d:
        along: {value: 9.4%, spread: 0%, origin: measured, source: *source1}
        against: {value: 12.8%, spread: 0%, origin: measured, source: *source1}
      d2h:
        along: {value: 12.8%, spread: 0%, origin: measured, source: *source1}
        against: {value: 0%, spread: 0%, origin: measured, source: *source1}

host:
  launch_latency: {value: 3.215 us, spread: 8.2%, origin: measured, source: *source1}
  sync_latency: {value: 5.527 us, spread: 0.6%, origin: measured, source: *source1}
  pageable:
    h2d:
      bandwidth: {value: 8.991 GB/s, spread: 8.1%, origin: measured, source: *source1}
      latency: {value: 1.206 us, spread: 6.7%, origin: measured, source: *source1}
      points:
        - {size:     4 B, correction: 0.993, spread: 3.7%}
        - {size:    16 B, correction: 1.101, spread: 8.6%}
        - {size:    64 B, correction: 1.441, spread: 7.9%}
        - {size:   256 B, correction: 1.493, spread: 2.2%}
        - {size:   1 KiB, correction: 1.478, spread: 3.7%}
        - {size:   4 KiB, correction: 1.351, spread: 5.8%}
        - {size:   8 KiB, correction: 1.325, spread: 5.3%}
        - {size:  16 KiB, correction: 1.257, spread: 8.7%}
        - {size:  32 KiB, correction: 1.237, spread: 5.6%}
        - {size:  64 KiB, correction: 1.250, spread: 4%}
        - {size: 128 KiB, correction: 1.128, spread: 3.2%}
        - {size: 256 KiB, correction: 1.044, spread: 4.5%}
        - {size: 512 KiB, correction: 1.012, spread: 3.8%}
        - {size:   1 MiB, correction: 0.998, spread: 4.3%}
        - {size:   2 MiB, correction: 0.991, spread: 2.7%}
        - {size:   4 MiB, correction: 0.992, spread: 2.2%}
        - {size:   8 MiB, correction: 1.000, spread: 2.9%}
        - {size:  16 MiB, correction: 1.016, spread: 2.6%}
        - {size:  32 MiB, correction: 1.031, spread: 2.7%}
        - {size:  64 MiB, correction: 1.022, spread: 7.3%}
        - {size: 256 MiB, correction: 1.021, spread: 10.2%}
        - {size:   1 GiB, correction: 0.982, spread: 6.9%}
    d2h:
      bandwidth: {value: 18.34 GB/s, spread: 1.7%, origin: measured, source: *source1}
      latency: {value: 7.032 us, spread: 0.9%, origin: measured, source: *source1}
      points:
        - {size:     4 B, correction: 0.993, spread: 1%}
        - {size:    16 B, correction: 1.000, spread: 0.7%}
        - {size:    64 B, correction: 1.011, spread: 1.2%}
        - {size:   256 B, correction: 1.020, spread: 1.5%}
        - {size:   1 KiB, correction: 1.000, spread: 0.7%}
        - {size:   4 KiB, correction: 1.029, spread: 1.5%}
        - {size:   8 KiB, correction: 1.052, spread: 1.4%}
        - {size:  16 KiB, correction: 1.066, spread: 0.9%}
        - {size:  32 KiB, correction: 1.180, spread: 1.3%}
        - {size:  64 KiB, correction: 1.304, spread: 0.5%}
        - {size: 128 KiB, correction: 1.325, spread: 1.1%}
        - {size: 256 KiB, correction: 1.412, spread: 0.5%}
        - {size: 512 KiB, correction: 1.484, spread: 0.6%}
        - {size:   1 MiB, correction: 1.498, spread: 0.3%}
        - {size:   2 MiB, correction: 1.325, spread: 0.8%}
        - {size:   4 MiB, correction: 1.157, spread: 0.7%}
        - {size:   8 MiB, correction: 1.078, spread: 0.5%}
        - {size:  16 MiB, correction: 1.036, spread: 0.4%}
        - {size:  32 MiB, correction: 1.011, spread: 0.6%}
        - {size:  64 MiB, correction: 1.005, spread: 1.9%}
        - {size: 256 MiB, correction: 0.999, spread: 2.4%}
        - {size:   1 GiB, correction: 0.998, spread: 0.7%}
