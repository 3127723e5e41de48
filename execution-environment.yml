---
# ansible-builder build --tag registry.example.com/npuops-ee
version: 3
images:
  base_image:
    name: quay.io/centos/centos:stream9
dependencies:
  python_interpreter:
    package_system: python3.11
    python_path: /usr/bin/python3.11
  ansible_core:
    # Nodes with Python 3.7, such as Kylin V10, need 2.17 or older.
    package_pip: ansible-core>=2.19,<2.20
  ansible_runner:
    package_pip: ansible-runner
  galaxy: requirements.yml
  python: requirements.txt
  system: bindep.txt
additional_build_steps:
  append_final:
    - ARG HELM=helm-v3.19.0
    - >-
      RUN cd /tmp && arch=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/') && file=$HELM-linux-$arch.tar.gz &&
      curl -fsS -O https://get.helm.sh/$file -O https://get.helm.sh/$file.sha256sum && sha256sum -c $file.sha256sum &&
      tar -xzf $file -C /usr/local/bin --strip-components=1 linux-$arch/helm && rm $file $file.sha256sum
