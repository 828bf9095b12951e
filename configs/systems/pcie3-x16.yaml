format: 1
name: pcie3-x16
description: One GPU on PCIe 3.0 x16
sources:
  - &dcgm
    nvbandwidth v0.5 output in github.com/NVIDIA/DCGM@72fa3fe,
    nvvs/plugin_src/nvbandwidth/tests/NVBandwidthTestsInputs.cpp (the link is inferred from its rates)
  - &v100
    Intercept of a V100's bandwidthTest sweep in github.com/microsoft/superbenchmark@700d6501,
    tests/data/cuda_memory_h2d_bw.log and cuda_memory_d2h_bw.log
  - &dgx1
    Peak of a DGX-1 with P100s in github.com/cwpearson/ms-thesis@8fe9f47, data/microbench
  - &like_h100
    No published figure of this kind; taken to be as on the x86 hosts of H100 and H200 that we measured

host_link:
  name: PCIe 3.0 x16
  # One machine only; the spread is that between hosts on PCIe 4 and 5.
  both_ways:
    h2d: {value: 92.8%, spread: 20%, origin: published, source: *dcgm}
    d2h: {value: 85.8%, spread: 15%, origin: published, source: *dcgm}
  # The DGX-1 sets the spread, at 11.06 GB/s up and 12.43 down. The V100's downloads under 8 kB take 2.7 us.
  pinned:
    h2d:
      bandwidth: {value: 12.4 GB/s, spread: 11%, origin: published, source: *dcgm}
      latency: {value: 2.8 us, spread: 20%, origin: published, source: *v100}
    d2h:
      bandwidth: {value: 13.2 GB/s, spread: 6%, origin: published, source: *dcgm}
      latency: {value: 1.5 us, spread: 80%, origin: published, source: *v100}

host:
  launch_latency: {value: 3.5 us, spread: 50%, origin: assumed, source: *like_h100}
  sync_latency: {value: 5.5 us, spread: 50%, origin: assumed, source: *like_h100}
  # Other x86 hosts upload at 6.8 GB/s. The DGX-1 downloads 512 MiB at 6.9 GB/s, and 1 GiB at only 1.9.
  pageable:
    h2d:
      bandwidth: {value: 10.5 GB/s, spread: 35%, origin: published, source: *dgx1}
      latency: {value: 2.5 us, spread: 50%, origin: assumed, source: *like_h100}
    d2h:
      bandwidth: {value: 11.6 GB/s, spread: 40%, origin: published, source: *dgx1}
      latency: {value: 7.2 us, spread: 50%, origin: assumed, source: *like_h100}
