format: 1
name: pcie5-8gpu
description: Eight GPUs without NVLink, in pairs behind PCIe 5.0 switches on two sockets
extends: pcie5-x16
# Reference machine: that of pcie5-x16, with a switch and two GPUs in each of its four slots. So eight GPUs together
# move what its four do. GeForce cards have no peer access: for those, add `direct: {peers: false}`.
sources:
  - &rtx5090
    nvbandwidth v0.8 output of four RTX 5090s in github.com/wubh576/nvbandwidth_5090@15813b8, myresults/result.json
  - &like_host_link
    No figure for two GPUs on a switch; its one x16 link to the CPU is taken to be as a GPU's
  - &at_least
    A lower bound, since four uploads at once lose nothing in the RTX 5090s' nvbandwidth output
  - &a6000
    No figure for PCIe 5; peers in different groups keep 84% of the link's rate on six A6000s in
    github.com/NVIDIA/nvbandwidth/issues/50
  - &like_upi
    No figure for this link; taken to be what UPI adds to a Xeon's reads in Figure 3 of Lutz et al.,
    doi:10.1145/3318464.3389705

links:
  uplink:
    name: PCIe 5.0 x16 of a switch
    h2d: {bandwidth: {value: 56.39 GB/s, spread: 8%, origin: assumed, source: *like_host_link}}
    d2h: {bandwidth: {value: 56.97 GB/s, spread: 6%, origin: assumed, source: *like_host_link}}
    both_ways:
      h2d: {value: 76.3%, spread: 25%, origin: assumed, source: *like_host_link}
      d2h: {value: 75.5%, spread: 25%, origin: assumed, source: *like_host_link}
  # Half of what all four GPUs move at once. Per link, the server of dgx-h100 gets 18% to 23% more.
  memory:
    name: memory of one CPU
    h2d: {bandwidth: {value: 112.8 GB/s, spread: 10%, origin: assumed, source: *at_least}}
    d2h: {bandwidth: {value: 76.2 GB/s, spread: 18%, origin: published, source: *rtx5090}}
    both_ways:
      h2d: {value: 41.1%, spread: 20%, origin: published, source: *rtx5090}
      d2h: {value: 61.1%, spread: 20%, origin: published, source: *rtx5090}
  socket:
    name: CPU to CPU
    bandwidth: {value: 47 GB/s, spread: 50%, origin: assumed, source: *a6000}
    both_ways: {value: 76%, spread: 30%, origin: assumed, source: *like_host_link}
    load_latency: {value: 53 ns, spread: 90%, origin: assumed, source: *like_upi}

topology:
  - {link: memory, from: numa0, to: cpu0}
  - {link: memory, from: numa1, to: cpu1}
  - {link: socket, from: cpu0, to: cpu1}
  - {link: uplink, from: cpu0, to: switch0-1}
  - {link: uplink, from: cpu1, to: switch2-3}
  - {link: host_link, from: switch0, to: gpu0-1}
  - {link: host_link, from: switch1, to: gpu2-3}
  - {link: host_link, from: switch2, to: gpu4-5}
  - {link: host_link, from: switch3, to: gpu6-7}
