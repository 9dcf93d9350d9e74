package setting

// The keys of the models that lend to others.
const (
	SearchModelKey = "searchModel"
	VisionModelKey = "visionModel"
)

// Lending names the models that give others what they lack.
type Lending struct {
	SearchModel string `json:"searchModel"`
	VisionModel string `json:"visionModel"`
}

var lendingRows = []Row{
	{
		Key: SearchModelKey, Kind: Model, Section: InLending,
		Title: "Search model",
		Help:  "Searches the web for models that cannot. It is sent each query, and nothing else of the conversation.",
	},
	{
		Key: VisionModelKey, Kind: Model, Section: InLending,
		Title: "Vision model",
		Help:  "Describes images for models that read only text. It is sent each image, and nothing else of the conversation.",
	},
}
