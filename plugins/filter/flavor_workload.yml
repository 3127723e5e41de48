---
DOCUMENTATION:
  name: flavor_workload
  short_description: Render a Pod or a Deployment for a flavor
  description:
    - Gives the workload the flavor's resources, selector, scope, runtime class, scheduler and queue.
  author: The npuops.provision contributors
  options:
    _input:
      description: An entry of the catalog, from the ConfigMap C(npuops-flavors) or the C(npu_flavors) role's result.
      type: dict
      required: true
    name:
      description: The workload's name, in lower case.
      type: str
      required: true
    image:
      description: Its image.
      type: str
      required: true
    kind:
      description: What to render.
      type: str
      choices: [Pod, Deployment]
      default: Pod
    namespace:
      description: Its namespace.
      type: str
      default: default
    command:
      description: Its command.
      type: list
      elements: str
    replicas:
      description: A Deployment's replicas.
      type: int
      default: 1
    pull_secrets:
      description: Names of its pull secrets.
      type: list
      elements: str

EXAMPLES: |
  - name: Run nginx on one card
    kubernetes.core.k8s:
      definition: "{{ flavor | npuops.provision.flavor_workload(name='demo', image='nginx:perl', kind='Deployment') }}"
    vars:
      flavor: "{{ npu_flavors_result.summary.flavors['npu-1'] }}"

RETURN:
  _value:
    description: The object.
    type: dict
