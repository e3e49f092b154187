"""A course's students, for its teacher."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from accounts.grants import courses
from accounts.models import User
from accounts.permissions import require_teacher, visible_accounts
from accounts.schemas import NewMember, NewStudents
from core.validation import validate
from gateway.form_posts.resend import ask_first
from gateway.portal.forms.base import posted
from gateway.portal.forms.requests import StudentsForm, students_field
from gateway.portal.views.base import announced, form_page, page
from jobs.usage.account_totals import with_usage


class NewStudentsForm(StudentsForm):
    students = students_field(required=True)


@page("GET", "POST")
def course_page(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    course = get_object_or_404(visible_accounts(user), pk=pk)
    require_teacher(course, user)
    form = NewStudentsForm(posted(request))
    if form.is_valid():
        with form.showing_refusals():
            addresses = validate(NewStudents, {"students": form.given.get("students", "")}).students
            if form.is_sent:
                form.require_students_shown()
            if form.is_sent and not form.errors:
                if waiting := courses.add_students(course=course, addresses=addresses, actor=user):
                    messages.success(
                        request, "The course would be larger than was approved, so an administrator decides."
                    )
                    return redirect("request", waiting.pk)
                messages.success(request, "The students have their accounts, and get a mail.")
                return redirect("course", pk)
    if form.step:
        return form_page(request, "parts/all_notes", form)
    students = with_usage(course.enrolled.select_related("owner", "site")).order_by("owner__email")
    return form_page(request, "course", form, account=course, students=students, size=courses.approved_size(course))


@page("POST")
def remove_student(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    course = get_object_or_404(visible_accounts(user), pk=pk)
    require_teacher(course, user)
    email = validate(NewMember, {"email": request.POST.get("email", "")}).email
    text = "Their account is closed for good, and they can no longer reach its files. They get a mail."
    if question := ask_first(request, f"Remove {email} from the course?", text, "Remove", reverse("course", args=[pk])):
        return question
    with announced(request, f"{email} is no longer in the course."):
        courses.remove_student(course=course, email=email, actor=user)
    return redirect("course", pk)
