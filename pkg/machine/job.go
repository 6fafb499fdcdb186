package machine

import "slices"

// A job is a chunk on its way through the [schedule]. One without a chunk only moves the position.
type job struct {
	chunk    *Chunk
	position Position
	// keys are the sorted hashes of the chunk's keys. A job without them runs alone.
	keys []uint64

	number uint64
	stage  stage
	after  []*job // the earlier jobs that must be clear before this one starts
	memory int
}

type stage int

const (
	waiting stage = iota
	running
	failed
	// finished is done, but has writes that later changes to its keys must be able to read.
	finished
	// cleared is done, and holds up no other job.
	cleared
)

func (j *job) ready() bool {
	j.after = slices.DeleteFunc(j.after, func(earlier *job) bool { return earlier.stage == cleared })
	return j.stage == waiting && len(j.after) == 0
}

func (j *job) conflicts(other *job) bool {
	a, b := j.keys, other.keys
	if a == nil || b == nil {
		return true
	}
	for len(a) > 0 && len(b) > 0 && a[0] != b[0] {
		if a[0] < b[0] {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return len(a) > 0 && len(b) > 0
}

// weigh returns by how much the job's memory has changed.
func (j *job) weigh() int {
	const overhead = 4 << 10
	before := j.memory
	if j.memory = 0; j.chunk != nil && j.stage != running {
		j.memory = overhead + 8*len(j.keys) + j.chunk.memory()
	}
	return j.memory - before
}

func (j *job) conditional() bool { return j.chunk != nil && j.chunk.writes.conditional }

func (j *job) close() {
	if j.chunk != nil {
		j.chunk.close()
	}
}
