format: 1
name: h100-operators
description: NVIDIA H100 80GB HBM3 and its host, as calibrated
gpu: NVIDIA H100 80GB HBM3
sources:
  - &source1 linkcast calibrate 0.2.0 on 2027-01-02, with a driver for CUDA 13.0

# One copy in a queue of copies takes (latency + size / bandwidth) * correction.
host_link:
  both_ways:  # the share of its rate that a direction keeps while the other is busy
    h2d: {value: 56.5%, spread: 5.1%, origin: measured, source: *source1}
    d2h: {value: 70.3%, spread: 2.8%, origin: measured, source: *source1}
  pinned:
    h2d:
      bandwidth: {value: 51.63 GB/s, spread: 3.8%, origin: measured, source: *source1}
      latency: {value: 2.288 us, spread: 0.8%, origin: measured, source: *source1}
      points:
        - {size:     4 B, correction: 0.998, spread: 1%}
        - {size:    16 B, correction: 0.997, spread: 0.6%}
        - {size:    64 B, correction: 1.006, spread: 0.7%}
        - {size:   256 B, correction: 1.051, spread: 0.5%}
        - {size:   1 KiB, correction: 1.120, spread: 0.8%}
        - {size:   4 KiB, correction: 1.067, spread: 1.3%}
        - {size:   8 KiB, correction: 1.079, spread: 0.8%}
        - {size:  16 KiB, correction: 1.086, spread: 0.9%}
        - {size:  32 KiB, correction: 1.097, spread: 1.9%}
        - {size:  64 KiB, correction: 1.120, spread: 3%}
        - {size: 128 KiB, correction: 1.133, spread: 1.7%}
        - {size: 256 KiB, correction: 1.087, spread: 1.6%}
        - {size: 512 KiB, correction: 1.039, spread: 0.7%}
        - {size:   1 MiB, correction: 1.028, spread: 4%}
        - {size:   2 MiB, correction: 1.012, spread: 4.5%}
        - {size:   4 MiB, correction: 1.005, spread: 4.7%}
        - {size:   8 MiB, correction: 1.002, spread: 1.3%}
        - {size:  16 MiB, correction: 0.998, spread: 1.1%}
        - {size:  32 MiB, correction: 1.011, spread: 5.7%}
        - {size:  64 MiB, correction: 1.009, spread: 4.9%}
        - {size: 128 MiB, correction: 1.002, spread: 3.6%}
        - {size: 256 MiB, correction: 1.000, spread: 5%}
        - {size: 512 MiB, correction: 1.000, spread: 3.1%}
        - {size:   1 GiB, correction: 0.997, spread: 2.5%}
    d2h:
      bandwidth: {value: 54.77 GB/s, spread: 1.8%, origin: measured, source: *source1}
      latency: {value: 1.647 us, spread: 1.6%, origin: measured, source: *source1}
      points:
        - {size:     4 B, correction: 0.999, spread: 0.2%}
        - {size:    16 B, correction: 1.000, spread: 0.5%}
        - {size:    64 B, correction: 1.002, spread: 4%}
        - {size:   256 B, correction: 1.019, spread: 0.4%}
        - {size:   1 KiB, correction: 1.035, spread: 3.4%}
        - {size:   4 KiB, correction: 1.064, spread: 0.6%}
        - {size:   8 KiB, correction: 1.109, spread: 1.2%}
        - {size:  16 KiB, correction: 1.048, spread: 0.7%}
        - {size:  32 KiB, correction: 1.048, spread: 0.3%}
        - {size:  64 KiB, correction: 1.077, spread: 0.9%}
        - {size: 128 KiB, correction: 1.084, spread: 1%}
        - {size: 256 KiB, correction: 1.035, spread: 1.7%}
        - {size: 512 KiB, correction: 1.012, spread: 0.5%}
        - {size:   1 MiB, correction: 1.005, spread: 1.6%}
        - {size:   2 MiB, correction: 1.000, spread: 0.4%}
        - {size:   4 MiB, correction: 1.018, spread: 1.4%}
        - {size:   8 MiB, correction: 0.994, spread: 1.2%}
        - {size:  16 MiB, correction: 1.019, spread: 1.8%}
        - {size:  32 MiB, correction: 0.993, spread: 1.8%}
        - {size:  64 MiB, correction: 1.003, spread: 2.1%}
        - {size: 128 MiB, correction: 0.997, spread: 1.3%}
        - {size: 256 MiB, correction: 1.001, spread: 2%}
        - {size: 512 MiB, correction: 0.999, spread: 1.6%}
        - {size:   1 GiB, correction: 1.000, spread: 1.7%}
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
  launch_latency: {value: 3.32 us, spread: 1.9%, origin: measured, source: *source1}
  sync_latency: {value: 5.651 us, spread: 0.7%, origin: measured, source: *source1}
  pageable:
    h2d:
      bandwidth: {value: 8.187 GB/s, spread: 5.3%, origin: measured, source: *source1}
      latency: {value: 1.809 us, spread: 3.5%, origin: measured, source: *source1}
      points:
        - {size:     4 B, correction: 0.928, spread: 3.9%}
        - {size:    16 B, correction: 0.990, spread: 4.2%}
        - {size:    64 B, correction: 1.142, spread: 2.3%}
        - {size:   256 B, correction: 1.228, spread: 2.2%}
        - {size:   1 KiB, correction: 1.196, spread: 2%}
        - {size:   4 KiB, correction: 1.122, spread: 4.7%}
        - {size:   8 KiB, correction: 1.123, spread: 8.6%}
        - {size:  16 KiB, correction: 1.133, spread: 13.1%}
        - {size:  32 KiB, correction: 1.143, spread: 10.7%}
        - {size:  64 KiB, correction: 1.130, spread: 9%}
        - {size: 128 KiB, correction: 1.070, spread: 1.8%}
        - {size: 256 KiB, correction: 1.036, spread: 2.9%}
        - {size: 512 KiB, correction: 1.026, spread: 6.1%}
        - {size:   1 MiB, correction: 1.016, spread: 5.4%}
        - {size:   2 MiB, correction: 1.013, spread: 1%}
        - {size:   4 MiB, correction: 1.002, spread: 5.1%}
        - {size:   8 MiB, correction: 1.013, spread: 3.5%}
        - {size:  16 MiB, correction: 1.016, spread: 2%}
        - {size:  32 MiB, correction: 1.007, spread: 2.4%}
        - {size:  64 MiB, correction: 1.006, spread: 7.9%}
        - {size: 256 MiB, correction: 1.010, spread: 4.6%}
        - {size:   1 GiB, correction: 0.993, spread: 3.5%}
    d2h:
      bandwidth: {value: 12.25 GB/s, spread: 2.1%, origin: measured, source: *source1}
      latency: {value: 7.695 us, spread: 1.2%, origin: measured, source: *source1}
      points:
        - {size:     4 B, correction: 0.999, spread: 1.5%}
        - {size:    16 B, correction: 1.006, spread: 1.7%}
        - {size:    64 B, correction: 0.998, spread: 0.5%}
        - {size:   256 B, correction: 1.012, spread: 1.1%}
        - {size:   1 KiB, correction: 1.010, spread: 0.6%}
        - {size:   4 KiB, correction: 1.017, spread: 1.4%}
        - {size:   8 KiB, correction: 1.059, spread: 1.4%}
        - {size:  16 KiB, correction: 1.091, spread: 1.5%}
        - {size:  32 KiB, correction: 1.237, spread: 1%}
        - {size:  64 KiB, correction: 1.389, spread: 1%}
        - {size: 128 KiB, correction: 1.300, spread: 1.1%}
        - {size: 256 KiB, correction: 1.369, spread: 1.9%}
        - {size: 512 KiB, correction: 1.422, spread: 1.5%}
        - {size:   1 MiB, correction: 1.408, spread: 2.1%}
        - {size:   2 MiB, correction: 1.272, spread: 1.5%}
        - {size:   4 MiB, correction: 1.127, spread: 1.9%}
        - {size:   8 MiB, correction: 1.057, spread: 2.1%}
        - {size:  16 MiB, correction: 1.026, spread: 2.3%}
        - {size:  32 MiB, correction: 1.004, spread: 1.9%}
        - {size:  64 MiB, correction: 1.006, spread: 1.4%}
        - {size: 256 MiB, correction: 1.000, spread: 2.9%}
        - {size:   1 GiB, correction: 0.986, spread: 2.1%}
