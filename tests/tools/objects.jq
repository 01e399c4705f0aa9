# Composes Kubernetes objects and Prometheus replies for the transcripts. See objects.sh.

def object($api; $kind; $space; $name):
  {apiVersion: $api, kind: $kind, metadata: ({name: $name} + if $space == "" then {} else {namespace: $space} end)};
def labels($labels): .metadata.labels += $labels;
def notes($annotations): .metadata.annotations += $annotations;
def owned($api; $kind; $name):
  .metadata.ownerReferences = [{apiVersion: $api, kind: $kind, name: $name, uid: "uid-\($name)", controller: true}];

def offers($amounts): .status.capacity += $amounts | .status.allocatable += $amounts;
def bare_node($name): object("v1"; "Node"; ""; $name) | offers({cpu: "64", memory: "512Gi"});
def node($name; $product; $cards):
  bare_node($name) | offers({"nvidia.com/gpu": "\($cards)"})
  | labels({"nvidia.com/gpu.product": $product, "nvidia.com/gpu.count": "\($cards)", "nvidia.com/gpu.replicas": "1"});
def h100($name; $cards): node($name; "NVIDIA-H100-80GB-HBM3"; $cards) | labels({"nvidia.com/gpu.memory": "80000"});
def a100($name; $cards): node($name; "NVIDIA-A100-SXM4-40GB"; $cards);

def gpus($count): {"nvidia.com/gpu": "\($count)"};
def spec($amounts): {containers: [{name: "c", image: "none", resources: {requests: $amounts, limits: $amounts}}]};
# One without a node waits.
def pod($space; $name; $node; $amounts):
  object("v1"; "Pod"; $space; $name) | .spec = spec($amounts)
  | if $node == "" then .status.phase = "Pending"
    else .spec.nodeName = $node | .status = {phase: "Running", startTime: "2025-10-01T00:00:00Z"} end;
# So that the pods are not all of one namespace.
def system_pods: pod("kube-system"; "dns"; ""; {}), pod("kube-public"; "web"; ""; {});

def device($name; $attributes): {name: $name, attributes: ($attributes | map_values({string: .}))};
def h100_device($index):
  device("gpu-\($index)"; {type: "gpu", uuid: "GPU-\($index)", productName: "NVIDIA H100 80GB HBM3"})
  | .capacity.memory.value = "80Gi";
def slice($node; $devices):
  object("resource.k8s.io/v1"; "ResourceSlice"; ""; $node)
  | .spec = {driver: "gpu.nvidia.com", nodeName: $node, pool: {name: $node, generation: 1, resourceSliceCount: 1}, devices: $devices};
def claim($space; $name; $request):
  object("resource.k8s.io/v1"; "ResourceClaim"; $space; $name)
  | .spec.devices.requests = [{name: "g", exactly: ({deviceClassName: "gpu.nvidia.com"} + $request)}];
def granted($node; $device):
  .status = {allocation: {devices: {results: [{request: "g", driver: "gpu.nvidia.com", pool: $node, device: $device}]}},
             reservedFor: [{resource: "pods", name: .metadata.name, uid: "uid-\(.metadata.name)"}]};
def claiming($claim): .spec.resourceClaims = [{name: "g", resourceClaimName: $claim}];

# Samples every 15 minutes, from and until an hour of 1 October 2025.
def series($labels; $value; $from; $until):
  {metric: $labels, values: [range($from * 4; $until * 4) | [1759276800 + . * 900, "\($value)"]]};
def request($space; $pod; $node; $resource; $value; $from; $until):
  series({__name__: "kube_pod_resource_request", namespace: $space, pod: $pod, node: $node, resource: $resource}; $value; $from; $until);
def node_labels($node; $labels): series({__name__: "kube_node_labels", node: $node} + $labels; 1; 0; 24);
def h100_labels($node; $cards):
  node_labels($node; {label_nvidia_com_gpu_product: "NVIDIA-H100-80GB-HBM3", label_nvidia_com_gpu_count: "\($cards)",
                      label_nvidia_com_gpu_replicas: "1", label_nvidia_com_gpu_memory: "80000"});
