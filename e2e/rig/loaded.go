package rig

// Loaded returns a thread that the app-server has resumed or forked. Its turns name no model.
func (a *AppServer) Loaded(id string) *Thread { return &Thread{ID: id, server: a} }
