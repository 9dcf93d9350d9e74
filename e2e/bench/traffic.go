//go:build linux

package main

import (
	"cmp"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

const relayRoute = "relay"

type route struct{ name, model string }

// routes has the relay twice, since every ratio depends on it.
func routes() []route {
	return []route{
		{relayRoute, "m"}, {"chat", "chat/m"}, {"anthropic", "anthropic/m"}, {"google", "google/m"},
		{relayRoute, "m"}, {"responses", "responses/m"}, {"native", "gpt-5.6-sol"}, {"combo", "combo/pair"},
	}
}

func measureTraffic(world *world, list []workload, o options) error {
	figures := samples{}
	for round := range o.rounds {
		log.Printf("round %d of %d", round+1, o.rounds)
		words := &wordSource{rand.New(rand.NewPCG(o.seed, uint64(round)))}
		plays := make([]*play, len(list))
		conversations := make([]conversation, len(list))
		for i, w := range list {
			plays[i] = &play{workload: w, events: newAnswer(w, words).events()}
			conversations[i] = newConversation(w, words)
		}
		for _, r := range routes() {
			if err := measureRoute(world, r, plays, conversations, figures); err != nil {
				return err
			}
		}
	}
	printTable("CPU per request: the relay's in ms, and ours as a multiple", list, figures, "cpu", true)
	printTable("Peak memory, MiB", list, figures, "peak", false)
	printTable("Time to the first delta: the relay's in ms, and ours as a multiple",
		slices.DeleteFunc(slices.Clone(list), func(w workload) bool { return w.clients == 1 }), figures, "first", true)
	return nil
}

func measureRoute(world *world, r route, plays []*play, conversations []conversation, figures samples) error {
	start := world.startService
	if r.name == relayRoute {
		start = world.startRelay
	}
	s, err := start()
	if err != nil {
		return err
	}
	defer s.stop()
	for i, p := range plays {
		world.upstream.playing.Store(p)
		if err := measure(s, p, newClient(p.workload, conversations[i], s.url, r.model), r.name+p.name, figures); err != nil {
			return fmt.Errorf("%s on %s: %w", p.name, r.name, err)
		}
	}
	return nil
}

func measure(s *server, p *play, c *client, cell string, figures samples) error {
	defer c.http.CloseIdleConnections()
	p.checked.Store(true)
	_, err := c.converse(1)
	p.checked.Store(false)
	if err := cmp.Or(err, s.resetPeak()); err != nil {
		return err
	}
	before := s.cpu()
	waits := make([]time.Duration, p.clients)
	errs := make([]error, p.clients)
	var clients sync.WaitGroup
	for i := range p.clients {
		clients.Go(func() { waits[i], errs[i] = c.converse(p.requests) })
	}
	clients.Wait()
	time.Sleep(50 * time.Millisecond) // for the work that follows the last byte
	slices.Sort(waits)
	figures.add("cpu"+cell, milliseconds(s.cpu()-before)/float64(p.clients*p.requests))
	figures.add("peak"+cell, s.memory("VmHWM"))
	figures.add("first"+cell, milliseconds(waits[len(waits)/2]))
	return cmp.Or(errs...)
}

func printTable(title string, list []workload, figures samples, figure string, relative bool) {
	ours := slices.DeleteFunc(routes(), func(r route) bool { return r.name == relayRoute })
	head := "| workload | relay |"
	rule := "|---|--:|"
	for _, r := range ours {
		head = head + " " + r.name + " |"
		rule = rule + "--:|"
	}
	fmt.Printf("\n%s\n\n%s\n%s\n", title, head, rule)
	for _, w := range list {
		floor := figures.median(figure + relayRoute + w.name)
		fmt.Printf("| %s | %.3g |", w.name, floor)
		for _, r := range ours {
			if value := figures.median(figure + r.name + w.name); relative {
				fmt.Printf(" %.1f× |", value/floor)
			} else {
				fmt.Printf(" %.0f |", value)
			}
		}
		fmt.Println()
	}
}
