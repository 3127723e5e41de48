"""Where Huawei's software keeps its files on a node."""

RUNTIME_BINARY = "/usr/local/Ascend/Ascend-Docker-Runtime/ascend-docker-runtime"
MINDIO_STAGE = "/opt/openFuyao/mindio"
VNPU_CONFIG = "/etc/vnpu.cfg"
LOG_ROOT = "/var/log/mindx-dl"
DEFAULT_INSTALL_PATH = "/usr/local/Ascend"
DRIVER_LIBRARIES = f"{DEFAULT_INSTALL_PATH}/driver/lib64"
