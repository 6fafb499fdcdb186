// Package sink hands data to a command, a URL or a Go function, at least once.
//
// A [Command] and an [Endpoint] each make one attempt. [Deliver] wraps attempts
// in a [Policy]: it times them out, retries, halves a chunk that is refused,
// parks what cannot be delivered, and reports each part in order as it settles.
//
// Stopping has two stages, both carried by one context (see [WithStop]): a stop
// lets running attempts finish and starts no more, and cancelling kills them.
package sink
