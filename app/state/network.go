package state

import (
	"fmt"

	"opencodex/app/config"
	"opencodex/internal/filestamp"
	"opencodex/proxy/upstream"
)

// networkCache keeps connections alive across changes of other settings.
type networkCache struct {
	proxy   string
	caFile  filestamp.Stamp
	network *upstream.Network
}

// get fails closed: with an error, the network that it returns reaches nothing.
func (n *networkCache) get(c *config.Config, secrets *config.Secrets) (*upstream.Network, error) {
	caFile := filestamp.Of(c.CAFile)
	if n.network != nil && n.proxy == c.Proxy && n.caFile == caFile {
		return n.network, nil
	}
	address, err := secrets.Resolve(c.Proxy)
	if err != nil {
		err = fmt.Errorf("proxy: %w", err)
		return upstream.NoNetwork(err), err
	}
	network, err := upstream.NewNetwork(address, c.CAFile)
	if err != nil {
		return upstream.NoNetwork(err), err
	}
	*n = networkCache{c.Proxy, caFile, network}
	return network, nil
}
