"""Tables, plots and pages. Tables and plots are functions of result files alone."""
