format: 1
name: dgx-h100
description: NVIDIA DGX H100, eight H100s on NVSwitch, each with a PCIe 5.0 x16 link of its own
gpu: NVIDIA H100 80GB HBM3
extends: pcie5-x16
# Reference machine: a server with eight H800s, which are H100s with 8 of the 18 NVLinks. It is the only such server
# with figures for all GPUs at once. The figures are means over its GPUs.
sources:
  - &h800
    nvbandwidth v0.2 output of eight H800s in github.com/liguodongiot/llm-action@9234494, nvbandwidth.md
  - &at_least
    A lower bound, since eight uploads at once lose nothing in the H800s' nvbandwidth output
  - &upi
    No published figure; twice what Lutz et al., doi:10.1145/3318464.3389705, read between two Xeons of 2017
  - &informal
    No citable figure; informal reports of eight H100s give 2.3 to 3.4 us for a copy and 827 ns for a load
  - &like_pcie5
    No published figure; taken to be as on pcie5-x16
  - &cards
    The eight cards of NVIDIA's data sheet, each taken to be as on infiniband-gdr at twice the rate
  - &sweeps
    A fit to the nccl-tests times of h100_sxm with NCCL 2.29.2 in github.com/ai-dynamo/aiconfigurator@095f58a51
  - &like_upi
    No figure for this link; taken to be what UPI adds to a Xeon's reads in Figure 3 of Lutz et al.,
    doi:10.1145/3318464.3389705

host_link:
  # On other hosts it is the upload that falls to 65%, while the download keeps 91% to 94%.
  both_ways:
    h2d: {value: 95.4%, spread: 32%, origin: published, source: *h800}
    d2h: {value: 66.2%, spread: 42%, origin: published, source: *h800}
  pinned:
    h2d: {bandwidth: {value: 55.32 GB/s, spread: 2%, origin: published, source: *h800}}
    d2h: {bandwidth: {value: 55.13 GB/s, spread: 2%, origin: published, source: *h800}}
  methods:
    # Seven of the GPUs read at about 38 GB/s and one at 51.5; eight H100s elsewhere at 35.2.
    zero_copy:
      h2d: {bandwidth: {value: 39.43 GB/s, spread: 31%, origin: published, source: *h800}}
      d2h: {bandwidth: {value: 52.8 GB/s, spread: 2%, origin: published, source: *h800}}
  load_latency: {value: 588 ns, spread: 50%, origin: assumed, source: *like_pcie5}

links:
  # Half of what all eight GPUs move at once. Per GPU, the four RTX 5090s of pcie5-8gpu get 15% to 18% less.
  memory:
    name: memory of one CPU
    h2d: {bandwidth: {value: 221.3 GB/s, spread: 20%, origin: assumed, source: *at_least}}
    d2h: {bandwidth: {value: 179.3 GB/s, spread: 16%, origin: published, source: *h800}}
    both_ways:
      h2d: {value: 59.3%, spread: 10%, origin: published, source: *h800}
      d2h: {value: 53.8%, spread: 10%, origin: published, source: *h800}
  socket:
    name: UPI
    bandwidth: {value: 64 GiB/s, spread: 50%, origin: assumed, source: *upi}
    both_ways: {value: 100%, spread: 40%, origin: assumed, source: *upi}
    load_latency: {value: 53 ns, spread: 90%, origin: assumed, source: *like_upi}
  # An eighth of the H800's rate. With all 18, H100s and H200s reach 365 to 397 GB/s.
  nvlink:
    name: NVLink 4
    h2d: {bandwidth: {value: 21.53 GB/s, spread: 6%, origin: published, source: *h800}}
    d2h: {bandwidth: {value: 22.01 GB/s, spread: 8%, origin: published, source: *h800}}
    latency: {value: 2.8 us, spread: 22%, origin: assumed, source: *informal}
    both_ways: {value: 99%, spread: 1%, origin: published, source: *h800}
    load_latency: {value: 827 ns, spread: 20%, origin: assumed, source: *informal}

topology:
  - {link: memory, from: numa0, to: cpu0}
  - {link: memory, from: numa1, to: cpu1}
  - {link: socket, from: cpu0, to: cpu1}
  - {link: host_link, from: cpu0, to: gpu0-3}
  - {link: host_link, from: cpu1, to: gpu4-7}
  - {link: nvlink, from: nvswitch, to: gpu0-7, lanes: 18}

network:
  cards: 8
  link:
    name: InfiniBand of 400 Gb/s
    bandwidth: {value: 49.5 GB/s, spread: 7%, origin: assumed, source: *cards}
    latency: {value: 4 us, spread: 50%, origin: assumed, source: *cards}

collectives:
  network: infiniband-gdr
  nvlink.direct_ll: {start: 6.257 us, step: 185.2 ns, efficiency: 4.1%, drain: 100%, spread: 84.5%, origin: published, source: *sweeps}
  nvlink.direct_simple: {start: 13.19 us, step: 0 ns, efficiency: 75.3%, drain: 8.8%, spread: 18.1%, origin: published, source: *sweeps}
  nvlink.in_switch: {start: 61.63 us, step: 1.639 us, efficiency: 77.3%, drain: 0%, spread: 10%, origin: published, source: *sweeps}
  nvlink.ll: {start: 4.502 us, step: 805.3 ns, efficiency: 3.8%, drain: 55.4%, spread: 10%, origin: published, source: *sweeps}
  nvlink.ll128: {start: 5.13 us, step: 916 ns, efficiency: 53.4%, drain: 100%, spread: 12.7%, origin: published, source: *sweeps}
  nvlink.simple: {start: 17.97 us, step: 873.6 ns, efficiency: 91%, drain: 46.1%, spread: 10%, origin: published, source: *sweeps}

host:
  cores: 112  # two Xeon Platinum 8480C
