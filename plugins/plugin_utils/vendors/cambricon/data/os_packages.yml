---
# The package that supplies each command that building the driver takes. `rpm` covers dnf and yum.
gcc: {apt: gcc, rpm: gcc}
make: {apt: make, rpm: make}
dkms: {apt: dkms, rpm: dkms}
lspci: {apt: pciutils, rpm: pciutils}
modprobe: {apt: kmod, rpm: kmod}
