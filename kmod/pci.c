// SPDX-License-Identifier: MIT
/* Binds to the card, and lets go of it. */

#include <linux/idr.h>
#include <linux/interrupt.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "device.h"

#define MOST_DEVICES	256
#define REGISTER_BAR	0

static dev_t first_devt;
static DEFINE_IDA(minors);

static struct class ibscope_class = {
	.name = KBUILD_MODNAME,
	.dev_groups = ibscope_groups,
};

static irqreturn_t ibscope_interrupt(int irq, void *data)
{
	struct ibscope_device *scope = data;

	atomic64_inc(&scope->interrupts);
	/* Whoever sees the wake-up sees the interrupt; pairs with ibscope_wait(). */
	smp_mb__after_atomic();
	ibscope_wake(scope);
	return IRQ_HANDLED;
}

static void release_device(struct device *dev)
{
	kfree(container_of(dev, struct ibscope_device, dev));
}

static struct ibscope_device *alloc_device(struct pci_dev *pdev)
{
	struct ibscope_device *scope = kzalloc(sizeof(*scope), GFP_KERNEL);

	if (!scope)
		return NULL;
	scope->pdev = pdev;
	scope->moderation = (struct ibscope_moderation) {
		.bytes = IBSCOPE_INTERRUPT_BYTES,
		.delay_us = IBSCOPE_INTERRUPT_DELAY_US,
	};
	mutex_init(&scope->lock);
	mutex_init(&scope->read_lock);
	mutex_init(&scope->mailbox_lock);
	init_waitqueue_head(&scope->wait);
	INIT_DELAYED_WORK(&scope->watchdog, ibscope_watchdog);

	device_initialize(&scope->dev);
	scope->dev.class = &ibscope_class;
	scope->dev.parent = &pdev->dev;
	scope->dev.release = release_device;
	cdev_init(&scope->cdev, &ibscope_fops);
	scope->cdev.owner = THIS_MODULE;
	return scope;
}

static int claim_card(struct ibscope_device *scope)
{
	struct pci_dev *pdev = scope->pdev;
	int err;

	if (!(pci_resource_flags(pdev, REGISTER_BAR) & IORESOURCE_MEM) ||
	    pci_resource_len(pdev, REGISTER_BAR) < IBSCOPE_REGISTER_BYTES)
		return dev_err_probe(&pdev->dev, -ENODEV, "BAR 0 cannot hold the registers\n");

	err = dma_set_mask_and_coherent(&pdev->dev, DMA_BIT_MASK(64));
	if (err)
		return err;
	err = pci_enable_device_mem(pdev);
	if (err)
		return err;
	/* An earlier kernel may have left a run on. */
	pci_clear_master(pdev);

	err = pci_request_region(pdev, REGISTER_BAR, KBUILD_MODNAME);
	if (err)
		goto disable;
	scope->bar = pci_iomap(pdev, REGISTER_BAR, IBSCOPE_REGISTER_BYTES);
	if (scope->bar)
		return 0;

	err = -ENOMEM;
	pci_release_region(pdev, REGISTER_BAR);
disable:
	pci_disable_device(pdev);
	return err;
}

static void release_card(struct ibscope_device *scope)
{
	pci_iounmap(scope->pdev, scope->bar);
	pci_release_region(scope->pdev, REGISTER_BAR);
	pci_disable_device(scope->pdev);
}

static int claim_interrupt(struct ibscope_device *scope)
{
	struct pci_dev *pdev = scope->pdev;
	int err;

	err = pci_alloc_irq_vectors(pdev, 1, 1, PCI_IRQ_MSI | PCI_IRQ_MSIX);
	if (err < 0)
		return dev_err_probe(&pdev->dev, err, "MSI is not available\n");
	err = request_irq(pci_irq_vector(pdev, 0), ibscope_interrupt, 0, KBUILD_MODNAME, scope);
	if (err)
		pci_free_irq_vectors(pdev);
	return err;
}

static void release_interrupt(struct ibscope_device *scope)
{
	free_irq(pci_irq_vector(scope->pdev, 0), scope);
	pci_free_irq_vectors(scope->pdev);
}

static int publish(struct ibscope_device *scope)
{
	int minor = ida_alloc_max(&minors, MOST_DEVICES - 1, GFP_KERNEL);
	int err;

	if (minor < 0)
		return minor;
	scope->dev.devt = MKDEV(MAJOR(first_devt), minor);
	err = dev_set_name(&scope->dev, KBUILD_MODNAME "%d", minor);
	if (!err)
		err = cdev_device_add(&scope->cdev, &scope->dev);
	if (err)
		ida_free(&minors, minor);
	return err;
}

static int ibscope_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct ibscope_device *scope = alloc_device(pdev);
	int err;

	if (!scope)
		return -ENOMEM;
	pci_set_drvdata(pdev, scope);

	err = claim_card(scope);
	if (err)
		goto put;
	err = ibscope_mailbox_open(scope);
	if (err)
		goto release;
	ibscope_find_engine(scope);
	/* With a controller, an update can give it one. */
	if (scope->unusable && !scope->mailbox) {
		err = scope->unusable;
		dev_err(&pdev->dev, "the card has no BusEngine that this driver can use\n");
		goto release;
	}
	err = claim_interrupt(scope);
	if (err)
		goto release;
	/* What the recovery from a bus error puts back. */
	pci_save_state(pdev);
	err = publish(scope);
	if (!err)
		return 0;

	release_interrupt(scope);
release:
	ibscope_mailbox_close(scope);
	release_card(scope);
put:
	put_device(&scope->dev);
	return err;
}

/* Open files and mappings stay valid, and can read what was recorded. */
static void ibscope_remove(struct pci_dev *pdev)
{
	struct ibscope_device *scope = pci_get_drvdata(pdev);

	cdev_device_del(&scope->cdev, &scope->dev);
	ida_free(&minors, MINOR(scope->dev.devt));
	ibscope_pause(scope, -ENODEV);
	ibscope_mailbox_close(scope);

	mutex_lock(&scope->lock);
	if (scope->ring)
		ibscope_ring_detach(scope->ring);
	mutex_unlock(&scope->lock);

	cancel_delayed_work_sync(&scope->watchdog);
	release_interrupt(scope);
	release_card(scope);
	put_device(&scope->dev);
}

static void ibscope_shutdown(struct pci_dev *pdev)
{
	ibscope_pause(pci_get_drvdata(pdev), -ENODEV);
}

static const struct pci_device_id ibscope_ids[] = {
	{ PCI_DEVICE(IBSCOPE_PCI_VENDOR, IBSCOPE_PCI_DEVICE) },
	{}
};
MODULE_DEVICE_TABLE(pci, ibscope_ids);

static struct pci_driver ibscope_driver = {
	.name = KBUILD_MODNAME,
	.id_table = ibscope_ids,
	.probe = ibscope_probe,
	.remove = ibscope_remove,
	.shutdown = ibscope_shutdown,
	.err_handler = &ibscope_error_handlers,
	.driver.pm = &ibscope_pm_ops,
};

static int __init ibscope_init(void)
{
	int err;

	err = alloc_chrdev_region(&first_devt, 0, MOST_DEVICES, KBUILD_MODNAME);
	if (err)
		return err;
	err = class_register(&ibscope_class);
	if (err)
		goto unregister_region;
	err = pci_register_driver(&ibscope_driver);
	if (!err)
		return 0;

	class_unregister(&ibscope_class);
unregister_region:
	unregister_chrdev_region(first_devt, MOST_DEVICES);
	return err;
}
module_init(ibscope_init);

static void __exit ibscope_exit(void)
{
	pci_unregister_driver(&ibscope_driver);
	class_unregister(&ibscope_class);
	unregister_chrdev_region(first_devt, MOST_DEVICES);
	ida_destroy(&minors);
}
module_exit(ibscope_exit);

MODULE_DESCRIPTION("DMA capture from an ibscope protocol analyzer");
MODULE_VERSION(__stringify(IBSCOPE_ABI_VERSION));
MODULE_LICENSE("Dual MIT/GPL");
