# The phase that `kubeadm upgrade` was told to skip, so that kube-proxy rolls out after CoreDNS.
source lib.sh

kubeadm upgrade node phase addon kube-proxy || try_again "kubeadm could not upgrade kube-proxy"
