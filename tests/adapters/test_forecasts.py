from fedke.knowledge.foresight.commands.forecaster import Forecast
from fedke.node.remote.forecasts import late_forecast


def test_after_the_failure_a_forecast_is_said_only_if_it_knows_what_worked():
    bare, helpful = str(Forecast(0.9, "no such target")), str(Forecast(0.9, "no such target", "`make all`"))
    assert late_forecast({"text": bare, "foresight": bare}) == ""
    assert late_forecast({"text": helpful, "foresight": helpful}) == helpful
