---
# ansible-builder build --tag registry.example.com/npuops-ee
# For another base image with dnf, add --build-arg for EE_BASE_IMAGE, PYPKG (its Python 3.15 package) and PYCMD.
version: 3
images:
  base_image:
    name: quay.io/fedora/fedora:latest
dependencies:
  python_interpreter:
    package_system: python3.15
    python_path: /usr/bin/python3.15
  ansible_core:
    package_pip: ansible-core>=2.22,<2.23
  ansible_runner:
    package_pip: ansible-runner
  galaxy: requirements.yml
  python: requirements.txt
  system: bindep.txt
additional_build_steps:
  append_final:
    - ARG HELM=helm-v4.2.0
    - >-
      RUN cd /tmp && arch=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/') && file=$HELM-linux-$arch.tar.gz &&
      curl -fsS -O https://get.helm.sh/$file -O https://get.helm.sh/$file.sha256sum && sha256sum -c $file.sha256sum &&
      tar -xzf $file -C /usr/local/bin --strip-components=1 linux-$arch/helm && rm $file $file.sha256sum
