"""The ledger: money that has left, or may have. What is earned is worked out from the answers."""

from datetime import timedelta

from django.db import models
from django.utils import timezone

from annotate.models.people import Participant
from annotate.models.studies import Study
from annotate.models.terms import money_field

IN_FLIGHT = timedelta(minutes=5)
"""Far longer than the requests of a payout can take. After this, its process has died."""


class Payout(models.Model):
    """Payments that were confirmed together. They count as paid unless the payout failed."""

    class Method(models.TextChoices):
        PROLIFIC = "prolific", "bonus through Prolific's API"
        BY_HAND = "by_hand", "list to pay by hand"
        APPROVAL = "approval", "reward on approval"

    class State(models.TextChoices):
        SENDING = "sending"
        UNKNOWN = "unknown", "outcome unknown"
        PAID = "paid"
        FAILED = "failed", "not paid"

    study = models.ForeignKey(Study, models.PROTECT, related_name="payouts")
    method = models.CharField(max_length=10, choices=Method)
    state = models.CharField(max_length=10, choices=State)
    remote_id = models.CharField(max_length=200, blank=True)
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                name="one_unsettled_payout",
                fields=["study"],
                condition=models.Q(state__in=["sending", "unknown"]),
            )
        ]

    def __str__(self) -> str:
        return f"Payout {self.pk}"

    @property
    def needs_a_person(self) -> bool:
        died = self.state == self.State.SENDING and timezone.now() - self.created_at > IN_FLIGHT
        return died or self.state == self.State.UNKNOWN


class Payment(models.Model):
    payout = models.ForeignKey(Payout, models.PROTECT, related_name="payments", db_index=False)
    participant = models.ForeignKey(
        Participant, models.PROTECT, null=True, related_name="payments", help_text="Empty: erased."
    )
    amount = money_field()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(name="paid_once_per_payout", fields=["payout", "participant"]),
            models.CheckConstraint(name="payment_is_positive", condition=models.Q(amount__gt=0)),
        ]

    def __str__(self) -> str:
        return f"Payment {self.pk}"
