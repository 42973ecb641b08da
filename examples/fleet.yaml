apiVersion: kubeferry/v1
name: acme
target: "1.33" # pinned to its newest patch in the plan

defaults:
  ssh:
    user: ops
    jump: ops@bastion.example
  drain:
    timeout: 20m
    deleteEmptyDirData: true

store:
  url: ./store

clusters: # upgraded one at a time, in this order
  - name: staging
    hosts: [cp1.staging.example]
  - name: production
    hosts: [cp1.production.example, cp2.production.example]
    onFailure: rollback-node
    nodes:
      w7: { address: w7.production.example, ssh: { user: admin } }
