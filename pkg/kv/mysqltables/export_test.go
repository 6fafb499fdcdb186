package mysqltables

// SetMaxWriteSet stands in for wsrep_max_ws_size, which cannot be set for one session.
func (e *Engine) SetMaxWriteSet(bytes int64) { e.server.MaxWriteSet = bytes }
