package machine

import (
	"slices"
	"time"
)

// An urgency is how soon the saver should take the front of the [schedule].
type urgency int

const (
	saveNothing urgency = iota
	// saveEventually is for a position that has only passed changes of no interest.
	saveEventually
	// saveSoon is for handled changes, which a kill before the save would repeat.
	saveSoon
	// saveNow is for work that others wait on.
	saveNow
	saveLast
)

// rest is the least time from one save to the next, which lets finished work gather.
func (u urgency) rest() time.Duration {
	switch u {
	case saveEventually:
		return time.Second
	case saveSoon:
		return 100 * time.Millisecond
	}
	return 0
}

func (s *schedule) raise(to urgency) {
	if to > s.urgency {
		s.urgency = to
		select {
		case s.toSaver <- struct{}{}:
		default:
		}
	}
}

// assess raises the urgency to what the jobs at the front call for.
func (s *schedule) assess() {
	if len(s.unsaved) == s.saving || s.unsaved[s.saving].stage < finished {
		return
	}
	switch {
	case s.memory >= heldMemory/2, len(s.open) > 0 && s.open[0].stage == finished:
		s.raise(saveNow)
	case s.unsaved[s.saving].chunk != nil || len(s.unsaved) > s.saving+1 && s.unsaved[s.saving+1].stage >= finished:
		s.raise(saveSoon)
	default:
		s.raise(saveEventually)
	}
}

// status also says whether everything read is saved.
func (s *schedule) status() (level urgency, idle bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.urgency, len(s.unsaved) == 0
}

// take hands the saver the finished jobs at the front. A job with conditions
// can only be the first, as they are on the state that the jobs before it leave.
func (s *schedule) take() []*job {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, j := range s.unsaved {
		if j.stage < finished || s.saving > 0 && (j.conditional() || s.unsaved[0].conditional()) {
			break
		}
		s.saving++
	}
	if s.urgency != saveLast {
		s.urgency = saveNothing
	}
	return slices.Clone(s.unsaved[:s.saving])
}

// saved drops the jobs that were taken, or halts the run if their commit failed.
func (s *schedule) saved(err error) {
	s.update(func() {
		if err != nil {
			s.failAt(0, err)
			return
		}
		for _, j := range s.unsaved[:s.saving] {
			s.memory -= j.memory
			if j.stage == finished {
				s.clear(j)
			}
			j.close()
		}
		s.unsaved, s.saving = slices.Delete(s.unsaved, 0, s.saving), 0
		s.assess()
	})
}
