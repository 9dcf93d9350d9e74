package menu

import "opencodex/app/api"

// teams lists the saved teams. One click applies one.
func (b builder) teams() Item {
	item := Item{Label: b.T("Team")}
	for _, team := range b.Teams.Teams {
		choice := check(brief(team.Name), team.Active, api.UseTeam(team.Name))
		item.Children = append(item.Children, choice)
		if team.Active && item.Label == b.T("Team") {
			item.Label = brief(item.Label + ": " + team.Name)
		}
	}
	if item.Children != nil {
		item.Children = append(item.Children, Item{Separator: true})
	}
	item.Children = append(item.Children, Item{Label: b.T("Roles and teams…"), Command: OpenTeam})
	return item
}
