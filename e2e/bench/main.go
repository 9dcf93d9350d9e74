//go:build linux

// Command bench measures the built programs beside a relay that parses nothing,
// in interleaved rounds, and prints the medians as Markdown. Everything runs on
// loopback, in a scratch home.
package main

import (
	"flag"
	"fmt"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"slices"
	"time"
)

type options struct {
	ocx    string
	rounds int
	seed   uint64
	only   *regexp.Regexp
}

func main() {
	log.SetFlags(0)
	var o options
	flag.StringVar(&o.ocx, "ocx", "bin/ocx", "the program to measure; ocx-desktop lies beside it")
	flag.IntVar(&o.rounds, "rounds", 5, "how many times each figure is taken")
	flag.Uint64Var(&o.seed, "seed", uint64(time.Now().Unix()), "what the requests are made from")
	only := flag.String("only", "", "a pattern of the workloads to run; the commands, calls and window are named control")
	relayTo := flag.String("relay-to", "", "be the relay, in front of this URL")
	listen := flag.String("listen", "", "the relay's address")
	flag.Parse()
	if *relayTo != "" {
		log.Fatal(relay(*listen, *relayTo))
	}
	var err error
	o.only, err = regexp.Compile(*only)
	if err == nil {
		err = run(o)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func relay(listen, upstream string) error {
	target, err := url.Parse(upstream)
	if err != nil {
		return err
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = &http.Transport{MaxIdleConnsPerHost: 64}
	return http.ListenAndServe(listen, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/healthz" {
			_ = http.NewResponseController(w).EnableFullDuplex() // HTTP/1 has it
			proxy.ServeHTTP(w, r)
		}
	}))
}

func run(o options) error {
	dir, err := os.MkdirTemp("", "ocx-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	world, err := newWorld(dir, o.ocx)
	if err != nil {
		return err
	}
	defer world.upstream.Close()
	fmt.Printf("Medians of %d rounds, seed %d.\n", o.rounds, o.seed)
	chosen := slices.DeleteFunc(workloads(), func(w workload) bool { return !o.only.MatchString(w.name) })
	if len(chosen) > 0 {
		if err := measureTraffic(world, chosen, o); err != nil {
			return err
		}
	}
	if o.only.MatchString("control") {
		return measureControl(world, o.rounds)
	}
	return nil
}

// samples holds each round's figure under a name.
type samples map[string][]float64

func (s samples) add(name string, value float64) { s[name] = append(s[name], value) }

func (s samples) median(name string) float64 {
	sorted := slices.Sorted(slices.Values(s[name]))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
