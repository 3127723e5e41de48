// SPDX-License-Identifier: GPL-2.0-or-later
// It drives nothing. It is here to be built for a kernel, and loaded by it.
#include <linux/module.h>

static int __init start(void)
{
	return 0;
}

static void __exit stop(void)
{
}

module_init(start);
module_exit(stop);
MODULE_VERSION("@VERSION@");
MODULE_DESCRIPTION("The lab's stand-in for a card's driver");
MODULE_LICENSE("GPL");
