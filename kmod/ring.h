/* SPDX-License-Identifier: MIT */
#ifndef IBSCOPE_RING_H
#define IBSCOPE_RING_H

#include <linux/dma-mapping.h>
#include <linux/kref.h>
#include <linux/mm_types.h>
#include <linux/uio.h>

struct ibscope_descriptor;

struct ibscope_descriptors {
	struct ibscope_descriptor *cpu;
	dma_addr_t dma;
};

/*
 * Scattered pages that the engine writes. The device's side ends with
 * ibscope_ring_detach(); the pages last until the last reader lets go.
 */
struct ibscope_ring {
	struct kref ref;
	atomic_t user_mappings;
	struct device *dev;		/* NULL once detached */
	size_t segment_bytes;
	u32 segments;
	bool needs_sync;

	struct page **pages;
	dma_addr_t *page_dma;
	size_t nr_pages;

	/* Each segment's first descriptor, since the engine needs a stride. */
	struct ibscope_descriptors heads;
	/* All the others, a page at a time. */
	struct ibscope_descriptors *tails;
	size_t nr_tails;
};

#define IBSCOPE_SEGMENT_STRIDE	((IBSCOPE_PAGES_PER_DESCRIPTOR + 1) * sizeof(__le64))

static inline size_t ibscope_ring_bytes(const struct ibscope_ring *ring)
{
	return ring->segment_bytes * ring->segments;
}

struct ibscope_ring *ibscope_ring_create(struct device *dev, size_t segment_bytes, u32 segments);
void ibscope_ring_detach(struct ibscope_ring *ring);
void ibscope_ring_abandon(struct ibscope_ring *ring);
void ibscope_ring_put(struct ibscope_ring *ring);

/* Positions wrap at the end of the ring. */
void ibscope_ring_sync_for_cpu(struct ibscope_ring *ring, u64 from, u64 to);
void ibscope_ring_sync_segment_for_cpu(struct ibscope_ring *ring, u32 segment, u64 start, u64 from,
				       u64 to);
void ibscope_ring_sync_for_device(struct ibscope_ring *ring, u64 from, u64 to);
size_t ibscope_ring_copy(struct ibscope_ring *ring, u64 from, u64 to, struct iov_iter *iter);

int ibscope_ring_mmap(struct ibscope_ring *ring, struct vm_area_struct *vma);

#endif
