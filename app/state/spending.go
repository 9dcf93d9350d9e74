package state

// Spending is what has been used up, as far as that decides what becomes of a new child.
type Spending struct {
	// PlanUsedPercent is that of the fullest window of the ChatGPT plan.
	PlanUsedPercent float64
	// DayBudgetReached means that every child is refused.
	DayBudgetReached bool
}

// Having returns the view with what has been spent.
func (v *View) Having(spending Spending) *View {
	now := *v
	now.Spending = spending
	return &now
}
