# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
notes:
  - This module is private. The collection's own roles call it, and its options and results may change in any release.
"""
