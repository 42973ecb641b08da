export const JOIN_STEPS = {
  'inspect-host': (world, _step, { address, name }) => ({
    node: { name, address, role: 'worker' },
    member: world.node(name) !== undefined,
  }),
  'await-join': (world) => ({ kubeadm: world.configured, kubelet: world.configured }),
  'join-packages'() {},
  join(world, _step, { node, versions }) {
    if (versions.kubeadm !== world.configured) return false;
    world.add(node.name, versions.kubelet);
    return true;
  },
  'delete-token'() {},
};
