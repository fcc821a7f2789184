// SPDX-License-Identifier: MIT
/* The ring's pages and descriptors, and how the device and users see them. */

#include <linux/math64.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include <ibscope/hw.h>

#include "ring.h"

struct ibscope_descriptor {
	__le64 entries[IBSCOPE_PAGES_PER_DESCRIPTOR];
	__le64 next;
};

#define DESCRIPTORS_PER_PAGE	(PAGE_SIZE / sizeof(struct ibscope_descriptor))

/* A ring that is too large fails; it must not wake the OOM killer. */
#define RING_GFP	(GFP_KERNEL_ACCOUNT | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)

static size_t descriptors_per_segment(const struct ibscope_ring *ring)
{
	return DIV_ROUND_UP(ring->segment_bytes / IBSCOPE_PAGE_BYTES,
			    IBSCOPE_PAGES_PER_DESCRIPTOR);
}

static struct ibscope_descriptors descriptor_at(const struct ibscope_ring *ring, u32 segment,
						size_t number)
{
	struct ibscope_descriptors found = ring->heads;
	size_t index = segment;

	if (number) {
		index = segment * (descriptors_per_segment(ring) - 1) + number - 1;
		found = ring->tails[index / DESCRIPTORS_PER_PAGE];
		index %= DESCRIPTORS_PER_PAGE;
	}
	found.cpu += index;
	found.dma += index * sizeof(*found.cpu);
	return found;
}

static void describe_segment(struct ibscope_ring *ring, u32 segment)
{
	size_t entries = ring->segment_bytes / IBSCOPE_PAGE_BYTES;
	size_t i;

	for (i = 0; i < entries; i++) {
		size_t offset = segment * ring->segment_bytes + i * IBSCOPE_PAGE_BYTES;
		size_t number = i / IBSCOPE_PAGES_PER_DESCRIPTOR;
		size_t slot = i % IBSCOPE_PAGES_PER_DESCRIPTOR;
		struct ibscope_descriptors here = descriptor_at(ring, segment, number);
		u64 entry = ring->page_dma[offset >> PAGE_SHIFT] + offset_in_page(offset);

		if (i + 1 == entries)
			entry |= IBSCOPE_PAGE_ENTRY_LAST_MASK;
		here.cpu->entries[slot] = cpu_to_le64(entry);
		if (number && !slot)
			descriptor_at(ring, segment, number - 1).cpu->next = cpu_to_le64(here.dma);
	}
}

static int alloc_descriptors(struct ibscope_ring *ring)
{
	size_t wanted = DIV_ROUND_UP(ring->segments * (descriptors_per_segment(ring) - 1),
				     DESCRIPTORS_PER_PAGE);
	gfp_t gfp = RING_GFP & ~__GFP_ACCOUNT;

	ring->heads.cpu = dma_alloc_coherent(ring->dev, ring->segments * IBSCOPE_SEGMENT_STRIDE,
					     &ring->heads.dma, gfp);
	ring->tails = kvcalloc(wanted, sizeof(*ring->tails), RING_GFP);
	if (!ring->heads.cpu || !ring->tails)
		return -ENOMEM;

	for (; ring->nr_tails < wanted; ring->nr_tails++) {
		struct ibscope_descriptors *tail = &ring->tails[ring->nr_tails];

		tail->cpu = dma_alloc_coherent(ring->dev, PAGE_SIZE, &tail->dma, gfp);
		if (!tail->cpu)
			return -ENOMEM;
	}
	return 0;
}

static int alloc_ring_pages(struct ibscope_ring *ring)
{
	size_t wanted = DIV_ROUND_UP(ibscope_ring_bytes(ring), PAGE_SIZE);

	if (wanted > si_mem_available())
		return -ENOMEM;

	ring->pages = kvcalloc(wanted, sizeof(*ring->pages), RING_GFP);
	ring->page_dma = kvcalloc(wanted, sizeof(*ring->page_dma), RING_GFP);
	if (!ring->pages || !ring->page_dma)
		return -ENOMEM;

	for (; ring->nr_pages < wanted; ring->nr_pages++) {
		struct page *page;
		dma_addr_t dma;

		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();

		page = alloc_pages_node(dev_to_node(ring->dev), RING_GFP | __GFP_ZERO, 0);
		if (!page)
			return -ENOMEM;
		dma = dma_map_page_attrs(ring->dev, page, 0, PAGE_SIZE, DMA_FROM_DEVICE,
					 DMA_ATTR_NO_WARN);
		if (dma_mapping_error(ring->dev, dma)) {
			__free_page(page);
			return -ENOMEM;
		}
		ring->pages[ring->nr_pages] = page;
		ring->page_dma[ring->nr_pages] = dma;
		ring->needs_sync |= dma_need_sync(ring->dev, dma);
	}
	return 0;
}

struct ibscope_ring *ibscope_ring_create(struct device *dev, size_t segment_bytes, u32 segments)
{
	struct ibscope_ring *ring = kzalloc(sizeof(*ring), GFP_KERNEL_ACCOUNT);
	u32 segment;
	int err;

	static_assert(sizeof(struct ibscope_descriptor) == IBSCOPE_SEGMENT_STRIDE);
	static_assert(PAGE_SIZE % IBSCOPE_PAGE_BYTES == 0);

	if (!ring)
		return ERR_PTR(-ENOMEM);
	kref_init(&ring->ref);
	ring->dev = dev;
	ring->segment_bytes = segment_bytes;
	ring->segments = segments;

	err = alloc_ring_pages(ring);
	if (!err)
		err = alloc_descriptors(ring);
	if (err) {
		ibscope_ring_detach(ring);
		ibscope_ring_put(ring);
		return ERR_PTR(err);
	}
	for (segment = 0; segment < segments; segment++)
		describe_segment(ring, segment);
	return ring;
}

/* The device must have stopped. */
void ibscope_ring_detach(struct ibscope_ring *ring)
{
	size_t i;

	if (!ring->dev)
		return;
	for (i = 0; i < ring->nr_pages; i++) {
		dma_unmap_page(ring->dev, ring->page_dma[i], PAGE_SIZE, DMA_FROM_DEVICE);
		cond_resched();
	}
	for (i = 0; i < ring->nr_tails; i++)
		dma_free_coherent(ring->dev, PAGE_SIZE, ring->tails[i].cpu, ring->tails[i].dma);
	if (ring->heads.cpu)
		dma_free_coherent(ring->dev, ring->segments * IBSCOPE_SEGMENT_STRIDE,
				  ring->heads.cpu, ring->heads.dma);
	ring->dev = NULL;
}

/* For a device that cannot be stopped: it keeps this memory for good. */
void ibscope_ring_abandon(struct ibscope_ring *ring)
{
	kref_get(&ring->ref);
	ring->dev = NULL;
}

static void ring_release(struct kref *ref)
{
	struct ibscope_ring *ring = container_of(ref, struct ibscope_ring, ref);
	size_t i;

	for (i = 0; i < ring->nr_pages; i++) {
		put_page(ring->pages[i]);
		cond_resched();
	}
	kvfree(ring->tails);
	kvfree(ring->page_dma);
	kvfree(ring->pages);
	kfree(ring);
}

void ibscope_ring_put(struct ibscope_ring *ring)
{
	kref_put(&ring->ref, ring_release);
}

/* Gives the length of the piece that starts at @from and stays in one page. */
static size_t piece_at(const struct ibscope_ring *ring, u64 from, u64 to, u64 *offset)
{
	size_t bytes = ibscope_ring_bytes(ring);

	div64_u64_rem(from, bytes, offset);
	return min3(to - from, bytes - *offset, (u64)(PAGE_SIZE - offset_in_page(*offset)));
}

static void ring_sync(struct ibscope_ring *ring, u64 from, u64 to, bool for_cpu)
{
	if (!ring->needs_sync || !ring->dev)
		return;

	while (from < to) {
		u64 offset;
		size_t bytes = piece_at(ring, from, to, &offset);
		dma_addr_t page = ring->page_dma[offset >> PAGE_SHIFT];

		if (for_cpu)
			dma_sync_single_range_for_cpu(ring->dev, page, offset_in_page(offset),
						      bytes, DMA_FROM_DEVICE);
		else
			dma_sync_single_range_for_device(ring->dev, page, offset_in_page(offset),
							 bytes, DMA_FROM_DEVICE);
		from += bytes;
		cond_resched();
	}
}

void ibscope_ring_sync_for_cpu(struct ibscope_ring *ring, u64 from, u64 to)
{
	ring_sync(ring, from, to, true);
}

/*
 * For positions of one of several segments, whose ring starts with the page
 * that holds @start. Of more than a ring, only the newest are there.
 */
void ibscope_ring_sync_segment_for_cpu(struct ibscope_ring *ring, u32 segment, u64 start, u64 from,
				       u64 to)
{
	u64 base = (u64)segment * ring->segment_bytes;
	u64 bytes = min_t(u64, to - from, ring->segment_bytes);
	u64 offset, before_wrap;

	div64_u64_rem(to - bytes - ALIGN_DOWN(start, IBSCOPE_PAGE_BYTES), ring->segment_bytes,
		      &offset);
	before_wrap = min_t(u64, bytes, ring->segment_bytes - offset);
	ring_sync(ring, base + offset, base + offset + before_wrap, true);
	ring_sync(ring, base, base + bytes - before_wrap, true);
}

void ibscope_ring_sync_for_device(struct ibscope_ring *ring, u64 from, u64 to)
{
	ring_sync(ring, from, to, false);
}

/* Stops early if @iter is full or faults. */
size_t ibscope_ring_copy(struct ibscope_ring *ring, u64 from, u64 to, struct iov_iter *iter)
{
	u64 position = from;

	while (position < to) {
		u64 offset;
		size_t bytes = piece_at(ring, position, to, &offset);
		void *page = page_address(ring->pages[offset >> PAGE_SHIFT]);
		/* Not copy_page_to_iter(), which may lend the page to a pipe. */
		size_t copied = copy_to_iter(page + offset_in_page(offset), bytes, iter);

		position += copied;
		if (copied < bytes)
			break;
		cond_resched();
	}
	return position - from;
}

static void ring_vm_open(struct vm_area_struct *vma)
{
	struct ibscope_ring *ring = vma->vm_private_data;

	kref_get(&ring->ref);
	atomic_inc(&ring->user_mappings);
}

static void ring_vm_close(struct vm_area_struct *vma)
{
	struct ibscope_ring *ring = vma->vm_private_data;

	atomic_dec(&ring->user_mappings);
	ibscope_ring_put(ring);
}

static const struct vm_operations_struct ring_vm_ops = {
	.open = ring_vm_open,
	.close = ring_vm_close,
};

int ibscope_ring_mmap(struct ibscope_ring *ring, struct vm_area_struct *vma)
{
	unsigned long count = vma_pages(vma);
	int err;

	if (vma->vm_flags & (VM_WRITE | VM_EXEC))
		return -EPERM;
	if (vma->vm_pgoff > ring->nr_pages || count > ring->nr_pages - vma->vm_pgoff)
		return -EINVAL;

#ifdef HAVE_VM_FLAGS_MOD
	vm_flags_mod(vma, VM_DONTEXPAND | VM_DONTDUMP, VM_MAYWRITE | VM_MAYEXEC);
#else
	vma->vm_flags |= VM_DONTEXPAND | VM_DONTDUMP;
	vma->vm_flags &= ~(VM_MAYWRITE | VM_MAYEXEC);
#endif
	err = vm_insert_pages(vma, vma->vm_start, ring->pages + vma->vm_pgoff, &count);
	if (err)
		return err;

	vma->vm_ops = &ring_vm_ops;
	vma->vm_private_data = ring;
	ring_vm_open(vma);
	return 0;
}
