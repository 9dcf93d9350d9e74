package messages

// What a worker lacks, and the problems of the models that lend it.
const (
	LacksSearch       ID = "lacks_search"
	SearchNotLive     ID = "lacks_search/not_live"
	LacksSight        ID = "lacks_sight"
	LacksTools        ID = "lacks_tools"
	LacksRoom         ID = "lacks_room"
	SearchModelUnable ID = "search_model_unable"
	VisionModelUnable ID = "vision_model_unable"
)

var lendingWords = map[ID]Wording{
	LacksSearch: {"%[1]s cannot search the web", "A search model can do that for it, and is sent only the queries."},
	SearchNotLive: {
		"%[1]s cannot search the web",
		"Its own search needs `web_search = \"live\"` in Codex. Or a search model can do that for it, and is sent only the queries.",
	},
	LacksSight: {"%[1]s cannot see images", "A vision model can describe them for it, and is sent only the images."},
	LacksTools: {
		"%[1]s cannot call tools",
		"Its provider lists it without them, so it could not read files or run commands. Choose another model.",
	},
	LacksRoom: {
		"%[1]s has little room to work in",
		"Its context window is %[2]s tokens, and Codex’s prompt and tools take much of that. Raise it, or choose another model.",
	},
	SearchModelUnable: {"The search model, %[1]s, has no search of its own", "Every search fails until you choose another."},
	VisionModelUnable: {"The vision model, %[1]s, reads only text", "No image is described until you choose another."},
}

// Their fixes.
const (
	SearchWith  FixID = "search_with"
	SeeWith     FixID = "see_with"
	ListLenders FixID = "list_lenders"
)

var lendingFixes = map[FixID]string{
	SearchWith:  "Search with %[1]s",
	SeeWith:     "Describe with %[1]s",
	ListLenders: "List the models that can",
}
