openapi: 3.1.0
info:
  title: jobgate
  version: 0.2.0
  description: 'Accounts and jobs on a university''s GPU clusters. Send `Authorization:
    Bearer TOKEN`. Errors are RFC 9457 problem details, with every violation and its
    fix under `errors`.'
  license:
    name: Apache-2.0
    identifier: Apache-2.0
paths:
  /api/v1/account-exports:
    get:
      operationId: account_exports_retrieve
      description: Download a site's accounts in the format of an import. For administrators.
      parameters:
      - in: query
        name: site
        schema:
          type: string
          minLength: 1
        description: It may be left out if there is only one.
      tags:
      - account-exports
      security:
      - token: []
      responses:
        '200':
          content:
            text/csv:
              schema:
                type: string
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/account-imports:
    post:
      operationId: account_imports_create
      description: Import accounts, all or none. In an error, `line` is the row. For
        administrators.
      tags:
      - account-imports
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AccountImport'
            examples:
              ACheckOfOneRow:
                value:
                  site: demo
                  csv: |
                    owner,project,job_classes,end_date
                    one@example.edu,Thesis,gpus=1 memory=32G disk=100G,2099-09-30
                  dry_run: true
                summary: A check of one row
        required: true
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ImportResult'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/account-requests:
    get:
      operationId: account_requests_list
      description: Your requests, and those that name you as the tutor. An administrator
        sees the sites' too.
      parameters:
      - name: cursor
        required: false
        in: query
        description: From `next`.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: 'How many results a page has: 100 by default, and 1000 at most.'
        schema:
          type: integer
      - in: query
        name: site
        schema:
          type: string
      - in: query
        name: state
        schema:
          type: array
          items:
            type: string
            x-spec-enum-id: 539b00ce4b35e4e4
            enum:
            - approved
            - needs_info
            - pending_admin
            - pending_tutor
            - rejected
            - withdrawn
        description: |-
          * `pending_tutor` - Waits for the tutor
          * `pending_admin` - Waits for an administrator
          * `needs_info` - Waits for the applicant's answer
          * `approved` - Approved
          * `rejected` - Rejected
          * `withdrawn` - Withdrawn
        explode: true
        style: form
      tags:
      - account-requests
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedAccountRequestList'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
    post:
      operationId: account_requests_create
      description: Ask for an account, or for a course's.
      tags:
      - account-requests
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Application'
            examples:
              AStudent'sRequest:
                value:
                  site: demo
                  project: Protein folding
                  description: Training a structure model for a master's thesis.
                  duration_months: 6
                  tutor_email: tutor@example.edu
                  personal_data: false
                  job_classes:
                  - name: train
                    gpus: 1
                    gpu_memory: 32G
                    memory: 64G
                    disk: 500G
                summary: A student's request
        required: true
      security:
      - token: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AccountRequest'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/account-requests/{id}:
    get:
      operationId: account_requests_retrieve
      description: Your requests, and those that name you as the tutor. An administrator
        sees the sites' too.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account request.
        required: true
      tags:
      - account-requests
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AccountRequest'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/account-requests/{id}/approve:
    post:
      operationId: account_requests_approve_create
      description: Approve a request, as its tutor or as an administrator. With no
        body, what was asked is granted.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account request.
        required: true
      tags:
      - account-requests
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Approval'
            examples:
              AsAsked:
                value:
                  note: Welcome.
                summary: As asked
              WithLess:
                value:
                  duration_months: 3
                  job_classes:
                  - gpus: 1
                    gpu_memory: 32G
                    memory: 32G
                    disk: 100G
                summary: With less
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AccountRequest'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/account-requests/{id}/ask:
    post:
      operationId: account_requests_ask_create
      description: Ask the applicant the question in `note`, as the tutor or as an
        administrator.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account request.
        required: true
      tags:
      - account-requests
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Remark'
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AccountRequest'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/account-requests/{id}/record-consent:
    post:
      operationId: account_requests_record_consent_create
      description: Record that the tutor has agreed in some other way. For administrators.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account request.
        required: true
      tags:
      - account-requests
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AccountRequest'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/account-requests/{id}/reject:
    post:
      operationId: account_requests_reject_create
      description: Turn a request down, as its tutor or as an administrator.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account request.
        required: true
      tags:
      - account-requests
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Remark'
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AccountRequest'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/account-requests/{id}/revise:
    post:
      operationId: account_requests_revise_create
      description: Answer a question, or change your request. Links that were mailed
        before stop working.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account request.
        required: true
      tags:
      - account-requests
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Revision'
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AccountRequest'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/account-requests/{id}/withdraw:
    post:
      operationId: account_requests_withdraw_create
      description: Take your request back.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account request.
        required: true
      tags:
      - account-requests
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Note'
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AccountRequest'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/accounts:
    get:
      operationId: accounts_list
      description: The accounts that you own or are a member of. An administrator
        sees the sites' too.
      parameters:
      - name: cursor
        required: false
        in: query
        description: From `next`.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: 'How many results a page has: 100 by default, and 1000 at most.'
        schema:
          type: integer
      - in: query
        name: owner
        schema:
          type: string
      - in: query
        name: site
        schema:
          type: string
      - in: query
        name: state
        schema:
          type: array
          items:
            type: string
            x-spec-enum-id: 53bc77b085958893
            enum:
            - active
            - closed
            - expired
            - provisioning
            - suspended
        description: |-
          * `provisioning` - Provisioning
          * `active` - Active
          * `suspended` - Suspended
          * `expired` - Expired
          * `closed` - Closed
        explode: true
        style: form
      - in: query
        name: tutor
        schema:
          type: string
      tags:
      - accounts
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedAccountList'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/accounts/{id}:
    get:
      operationId: accounts_retrieve
      description: The accounts that you own or are a member of. An administrator
        sees the sites' too.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account.
        required: true
      tags:
      - accounts
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Account'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/accounts/{id}/archive:
    get:
      operationId: accounts_archive_download
      description: Download a folder's contents as one tar.
      parameters:
      - in: query
        name: format
        schema:
          enum:
          - tar.gz
          - tar
          type: string
          x-spec-enum-id: 7abedfc8ef6088aa
          default: tar.gz
          minLength: 1
        description: |-
          * `tar.gz` - tar.gz
          * `tar` - tar
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account.
        required: true
      - in: query
        name: path
        schema:
          type: string
          default: ''
        description: A folder.
      tags:
      - accounts
      security:
      - token: []
      responses:
        '200':
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '416':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Requested Range Not Satisfiable
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
    put:
      operationId: accounts_archive_upload
      description: Unpack a tar, gzipped or not, into a folder. Nothing changes unless
        all of it is sound.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account.
        required: true
      - in: query
        name: path
        schema:
          type: string
          default: ''
        description: A folder.
      tags:
      - accounts
      requestBody:
        content:
          application/octet-stream:
            schema:
              type: string
              format: binary
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FileEntry'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '411':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Length Required
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
        '507':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Insufficient Storage
  /api/v1/accounts/{id}/close:
    post:
      operationId: accounts_close_create
      description: Close an account for good. For administrators.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account.
        required: true
      tags:
      - accounts
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AccountDecision'
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Account'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/accounts/{id}/copies:
    post:
      operationId: accounts_copies_create
      description: Copy a file or a folder on the cluster.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account.
        required: true
      tags:
      - accounts
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Copy'
            examples:
              ForOneRun:
                value:
                  source: code
                  target: runs/1
                  only:
                  - train.py
                summary: For one run
        required: true
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FileEntry'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '411':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Length Required
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
        '507':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Insufficient Storage
  /api/v1/accounts/{id}/extend:
    post:
      operationId: accounts_extend_create
      description: Ask for more time or resources. The request takes the same steps
        as the first one.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account.
        required: true
      tags:
      - accounts
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Extension'
            examples:
              ThreeMoreMonths:
                value:
                  duration_months: 3
                  description: A revision.
                summary: Three more months
      security:
      - token: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AccountRequest'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/accounts/{id}/files:
    get:
      operationId: accounts_files_list
      description: List a folder of the workspace.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          pattern: ^([0-9a-f]{2}){1,4096}$
          minLength: 1
        description: From `next`.
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account.
        required: true
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 1000
        description: 10,000 at most count.
      - in: query
        name: path
        schema:
          type: string
          default: ''
        description: A folder, or one file.
      - in: query
        name: recursive
        schema:
          type: boolean
          default: false
        description: With all that is beneath. Links are not followed.
      tags:
      - accounts
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FilePage'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '416':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Requested Range Not Satisfiable
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/accounts/{id}/files/{path}:
    get:
      operationId: accounts_files_download
      description: Download a file. A folder is listed.
      parameters:
      - in: header
        name: If-None-Match
        schema:
          type: string
        description: An `ETag`.
      - in: header
        name: If-Range
        schema:
          type: string
        description: An `ETag`. If the file has changed, all of it is sent.
      - in: header
        name: Range
        schema:
          type: string
        description: One range, such as `bytes=1000-`.
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account.
        required: true
      - in: path
        name: path
        schema:
          type: string
        description: Its slashes may be escaped or not.
        required: true
      tags:
      - accounts
      security:
      - token: []
      responses:
        '200':
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
            application/json:
              schema:
                $ref: '#/components/schemas/FilePage'
          description: ''
        '206':
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
          description: ''
        '304':
          description: Not modified
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '416':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Requested Range Not Satisfiable
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
    put:
      operationId: accounts_files_upload
      description: Upload a file, and make its parent folders. It appears whole or
        not at all.
      parameters:
      - in: header
        name: Content-Range
        schema:
          type: string
        description: '`bytes FIRST-LAST/TOTAL` for a part. `bytes */TOTAL`, with no
          body, asks how much has arrived.'
      - in: header
        name: If-Match
        schema:
          type: string
        description: An `ETag`. Any other version of the file is kept, and the answer
          is 409.
      - in: header
        name: If-None-Match
        schema:
          type: string
        description: '`*` keeps a file that exists, and the answer is 409.'
      - in: query
        name: executable
        schema:
          type: boolean
        description: By default, as the file that it replaces.
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account.
        required: true
      - in: query
        name: mtime
        schema:
          type: integer
          maximum: 253402300799
          minimum: 0
          format: int64
        description: In seconds.
      - in: path
        name: path
        schema:
          type: string
        description: Its slashes may be escaped or not.
        required: true
      - in: query
        name: upload
        schema:
          type: string
          maxLength: 200
          minLength: 1
        description: Names this version, for resuming.
      tags:
      - accounts
      requestBody:
        content:
          application/octet-stream:
            schema:
              type: string
              format: binary
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FileEntry'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FileEntry'
          description: ''
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UploadProgress'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '411':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Length Required
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
        '507':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Insufficient Storage
    delete:
      operationId: accounts_files_delete
      description: Delete a file, a link or a folder.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account.
        required: true
      - in: path
        name: path
        schema:
          type: string
        description: Its slashes may be escaped or not.
        required: true
      - in: query
        name: recursive
        schema:
          type: boolean
          default: false
        description: Delete a folder that is not empty.
      tags:
      - accounts
      security:
      - token: []
      responses:
        '204':
          description: No response body
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '411':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Length Required
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
        '507':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Insufficient Storage
  /api/v1/accounts/{id}/folders:
    post:
      operationId: accounts_folders_create
      description: Make a folder and its parents. 200 means that it was there.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account.
        required: true
      tags:
      - accounts
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewFolder'
            examples:
              ForResults:
                value:
                  path: results/first
                summary: For results
        required: true
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FileEntry'
          description: ''
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FileEntry'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '411':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Length Required
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
        '507':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Insufficient Storage
  /api/v1/accounts/{id}/grant:
    post:
      operationId: accounts_grant_create
      description: Change an account's grant, or give it more time. For administrators.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account.
        required: true
      tags:
      - accounts
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/GrantChange'
            examples:
              MoreTime,NoBudget:
                value:
                  duration_months: 3
                  gpu_hours: null
                summary: More time, no budget
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Account'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/accounts/{id}/members:
    get:
      operationId: accounts_members_list
      description: List who may use the account besides its owner.
      parameters:
      - name: cursor
        required: false
        in: query
        description: From `next`.
        schema:
          type: string
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account.
        required: true
      - name: limit
        required: false
        in: query
        description: 'How many results a page has: 100 by default, and 1000 at most.'
        schema:
          type: integer
      tags:
      - accounts
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedMemberList'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
    post:
      operationId: accounts_members_create
      description: 'Add a member. 202 returns a request: a student joins only with
        an employee''s approval.'
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account.
        required: true
      tags:
      - accounts
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewMember'
            examples:
              AFellowStudent:
                value:
                  email: member@example.edu
                summary: A fellow student
        required: true
      security:
      - token: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Member'
          description: ''
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AccountRequest'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/accounts/{id}/members/{email}:
    delete:
      operationId: accounts_members_destroy
      description: Remove a member, or leave. Their jobs go on.
      parameters:
      - in: path
        name: email
        schema:
          type: string
        required: true
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account.
        required: true
      tags:
      - accounts
      security:
      - token: []
      responses:
        '204':
          description: No response body
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/accounts/{id}/moves:
    post:
      operationId: accounts_moves_create
      description: Move or rename a file or a folder.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account.
        required: true
      tags:
      - accounts
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Move'
            examples:
              ANewName:
                value:
                  source: train.py
                  target: code/train.py
                summary: A new name
        required: true
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FileEntry'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '411':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Length Required
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
        '507':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Insufficient Storage
  /api/v1/accounts/{id}/resume:
    post:
      operationId: accounts_resume_create
      description: End a suspension. For administrators.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account.
        required: true
      tags:
      - accounts
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AccountDecision'
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Account'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/accounts/{id}/students:
    get:
      operationId: accounts_students_list
      description: List a course's students. For its teacher and the administrators.
      parameters:
      - name: cursor
        required: false
        in: query
        description: From `next`.
        schema:
          type: string
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account.
        required: true
      - name: limit
        required: false
        in: query
        description: 'How many results a page has: 100 by default, and 1000 at most.'
        schema:
          type: integer
      tags:
      - accounts
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedStudentList'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
    post:
      operationId: accounts_students_create
      description: 'Add students to a course. 202 returns a request: the course would
        be larger than was approved.'
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account.
        required: true
      tags:
      - accounts
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewStudents'
            examples:
              TwoLatecomers:
                value:
                  students:
                  - one@example.edu
                  - two@example.edu
                summary: Two latecomers
        required: true
      security:
      - token: []
      responses:
        '204':
          description: No response body
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AccountRequest'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/accounts/{id}/students/{email}:
    delete:
      operationId: accounts_students_destroy
      description: Remove a student from a course, which closes their account.
      parameters:
      - in: path
        name: email
        schema:
          type: string
        required: true
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account.
        required: true
      tags:
      - accounts
      security:
      - token: []
      responses:
        '204':
          description: No response body
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/accounts/{id}/suspend:
    post:
      operationId: accounts_suspend_create
      description: Refuse new jobs, and keep those in the gateway waiting. For administrators.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account.
        required: true
      tags:
      - accounts
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AccountDecision'
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Account'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/accounts/{id}/unix-user:
    post:
      operationId: accounts_unix_user_create
      description: Run an account that has no jobs yet as its owner's own Unix account.
        For administrators.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account.
        required: true
      tags:
      - accounts
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/OwnUnixUser'
            examples:
              TheOwner'sOwn:
                value:
                  unix_user: student1
                summary: The owner's own
        required: true
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Account'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/accounts/{id}/usage:
    get:
      operationId: accounts_usage_retrieve
      description: Show the GPU hours and disk that the account has used, against
        its grant.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this account.
        required: true
      tags:
      - accounts
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Usage'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/apps:
    post:
      operationId: apps_start
      description: Start an app, such as JupyterLab, as a job. A site's profile lists
        its `apps`.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Up to 255 characters. The same key and body again return what
          the first request made.
      tags:
      - apps
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AppSpec'
            examples:
              ANotebook:
                value:
                  app: jupyter
                  resources:
                    gpus: 1
                    memory: 16G
                    walltime: 2h
                summary: A notebook
        required: true
      security:
      - token: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/demand:
    get:
      operationId: demand_retrieve
      description: Show what requests asked for, beside what jobs used and how long
        they waited. For administrators.
      parameters:
      - in: query
        name: since
        schema:
          type: string
          format: date
        description: A day in UTC. By default, all time.
      - in: query
        name: site
        schema:
          type: string
          minLength: 1
        description: By default, all of yours.
      tags:
      - demand
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Demand'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/events:
    get:
      operationId: events_list
      description: What has happened to your requests, accounts and jobs, oldest first.
      parameters:
      - in: query
        name: after
        schema:
          type: integer
      - name: cursor
        required: false
        in: query
        description: From `next`.
        schema:
          type: string
      - in: query
        name: kind
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: 'How many results a page has: 100 by default, and 1000 at most.'
        schema:
          type: integer
      - in: query
        name: subject
        schema:
          type: string
      tags:
      - events
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedEventList'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '410':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Gone
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/external-jobs:
    get:
      operationId: external_jobs_list
      description: Jobs of service accounts that went past the gateway. For administrators.
      parameters:
      - name: cursor
        required: false
        in: query
        description: From `next`.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: 'How many results a page has: 100 by default, and 1000 at most.'
        schema:
          type: integer
      tags:
      - external-jobs
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedExternalJobList'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/handovers:
    get:
      operationId: handovers_list
      description: Changes of accounts' tutor or owner. For administrators.
      parameters:
      - name: cursor
        required: false
        in: query
        description: From `next`.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: 'How many results a page has: 100 by default, and 1000 at most.'
        schema:
          type: integer
      tags:
      - handovers
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedHandoverList'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
    post:
      operationId: handovers_create
      description: Ask the successor. Nothing changes until they agree.
      tags:
      - handovers
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewHandover'
            examples:
              ANewTutor:
                value:
                  accounts:
                  - 3f2b8c1e-5d0a-4c57-9b1f-2a6e7d4c9e10
                  role: tutor
                  email: new.tutor@example.edu
                summary: A new tutor
        required: true
      security:
      - token: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Handover'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/handovers/{id}:
    get:
      operationId: handovers_retrieve
      description: Changes of accounts' tutor or owner. For administrators.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this handover.
        required: true
      tags:
      - handovers
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Handover'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/handovers/{id}/withdraw:
    post:
      operationId: handovers_withdraw_create
      description: Stop asking. The mailed link then changes nothing.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this handover.
        required: true
      tags:
      - handovers
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Handover'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/jobs:
    get:
      operationId: jobs_list
      description: The jobs of your accounts, newest first. An administrator sees
        the sites' too. Reads never reach the cluster.
      parameters:
      - in: query
        name: account
        schema:
          type: string
          format: uuid
      - in: query
        name: batch
        schema:
          type: string
          format: uuid
      - in: query
        name: created_after
        schema:
          type: string
          format: date-time
      - in: query
        name: created_before
        schema:
          type: string
          format: date-time
      - name: cursor
        required: false
        in: query
        description: From `next`.
        schema:
          type: string
      - in: query
        name: id
        schema:
          type: string
        description: The start of the id.
      - in: query
        name: label
        schema:
          type: string
        description: '`NAME=VALUE`, or `NAME` for any value.'
      - name: limit
        required: false
        in: query
        description: 'How many results a page has: 100 by default, and 1000 at most.'
        schema:
          type: integer
      - in: query
        name: name
        schema:
          type: string
      - in: query
        name: owner
        schema:
          type: string
        description: A mail address.
      - in: query
        name: parent
        schema:
          type: string
          format: uuid
      - in: query
        name: site
        schema:
          type: string
      - in: query
        name: state
        schema:
          type: array
          items:
            type: string
            x-spec-enum-id: da0a0fb63ceb32a9
            enum:
            - accepted
            - awaiting_approval
            - cancelled
            - completed
            - failed
            - held
            - lost
            - queued
            - running
            - submitting
        description: |-
          * `awaiting_approval` - awaiting_approval
          * `accepted` - accepted
          * `submitting` - submitting
          * `queued` - queued
          * `held` - held
          * `running` - running
          * `completed` - completed
          * `failed` - failed
          * `cancelled` - cancelled
          * `lost` - lost
        explode: true
        style: form
      tags:
      - jobs
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedJobList'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
    post:
      operationId: jobs_create
      description: Submit a job. Once this has answered 202, the job is not lost and
        does not run twice.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Up to 255 characters. The same key and body again return what
          the first request made.
      - in: query
        name: wait
        schema:
          type: number
          format: double
          minimum: 0
          default: 0.0
        description: Seconds, of which 60 count, to wait until the scheduler has the
          job.
      tags:
      - jobs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/JobSpec'
            examples:
              OneGPU:
                value:
                  name: train
                  script: |
                    #!/bin/bash
                    srun printenv CUDA_VISIBLE_DEVICES SEED
                  resources:
                    gpus: 1
                    gpu_memory: 24G
                    cpus: 5
                    memory: 20G
                    walltime: 59m
                  modules:
                  - cuda
                  env:
                    SEED: '1'
                summary: One GPU
              AScriptWithItsOwnDirectives:
                value:
                  script: |
                    #!/bin/bash
                    #SBATCH --gres=gpu:1 --mem=8G --time=30
                    srun hostname
                summary: A script with its own directives
        required: true
      security:
      - token: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/jobs/{id}:
    get:
      operationId: jobs_retrieve
      description: Show a job. With `wait`, the reply comes as soon as its state changes,
        and at once if it has ended.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this job.
        required: true
      - in: query
        name: state
        schema:
          enum:
          - awaiting_approval
          - accepted
          - submitting
          - queued
          - held
          - running
          - completed
          - failed
          - cancelled
          - lost
          type: string
          x-spec-enum-id: c0c60689eda99cfe
          minLength: 1
        description: |-
          The state that you know. Any other ends the wait.

          * `awaiting_approval` - awaiting_approval
          * `accepted` - accepted
          * `submitting` - submitting
          * `queued` - queued
          * `held` - held
          * `running` - running
          * `completed` - completed
          * `failed` - failed
          * `cancelled` - cancelled
          * `lost` - lost
      - in: query
        name: wait
        schema:
          type: number
          format: double
          minimum: 0
          default: 0.0
        description: Seconds, of which 60 count, to wait for the state to change.
      tags:
      - jobs
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/jobs/{id}/approve:
    post:
      operationId: jobs_approve_create
      description: Approve a job that is `awaiting_approval`. For administrators.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this job.
        required: true
      tags:
      - jobs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Note'
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/jobs/{id}/archive:
    get:
      operationId: jobs_archive_download
      description: Download the job's own folder as one tar.
      parameters:
      - in: query
        name: format
        schema:
          enum:
          - tar.gz
          - tar
          type: string
          x-spec-enum-id: 7abedfc8ef6088aa
          default: tar.gz
          minLength: 1
        description: |-
          * `tar.gz` - tar.gz
          * `tar` - tar
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this job.
        required: true
      - in: query
        name: path
        schema:
          type: string
          default: ''
        description: A folder.
      tags:
      - jobs
      security:
      - token: []
      responses:
        '200':
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '410':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Gone
        '416':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Requested Range Not Satisfiable
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/jobs/{id}/cancel:
    post:
      operationId: jobs_cancel_create
      description: 'Cancel a job. 202 means that the request is stored: the state
        is `cancelled` only once the job is gone.'
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this job.
        required: true
      tags:
      - jobs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Cancellation'
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          description: ''
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/jobs/{id}/files:
    get:
      operationId: jobs_files_list
      description: 'List the job''s own folder: its script, output and records. What
        it wrote is in the workspace.'
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          pattern: ^([0-9a-f]{2}){1,4096}$
          minLength: 1
        description: From `next`.
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this job.
        required: true
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
          default: 1000
        description: 10,000 at most count.
      - in: query
        name: path
        schema:
          type: string
          default: ''
        description: A folder, or one file.
      - in: query
        name: recursive
        schema:
          type: boolean
          default: false
        description: With all that is beneath. Links are not followed.
      tags:
      - jobs
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FilePage'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '410':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Gone
        '416':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Requested Range Not Satisfiable
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/jobs/{id}/files/{path}:
    get:
      operationId: jobs_files_download
      description: Download a file of the job's own folder.
      parameters:
      - in: header
        name: If-None-Match
        schema:
          type: string
        description: An `ETag`.
      - in: header
        name: If-Range
        schema:
          type: string
        description: An `ETag`. If the file has changed, all of it is sent.
      - in: header
        name: Range
        schema:
          type: string
        description: One range, such as `bytes=1000-`.
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this job.
        required: true
      - in: path
        name: path
        schema:
          type: string
        description: Its slashes may be escaped or not.
        required: true
      tags:
      - jobs
      security:
      - token: []
      responses:
        '200':
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
            application/json:
              schema:
                $ref: '#/components/schemas/FilePage'
          description: ''
        '206':
          content:
            application/octet-stream:
              schema:
                type: string
                format: binary
          description: ''
        '304':
          description: Not modified
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '410':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Gone
        '416':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Requested Range Not Satisfiable
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/jobs/{id}/hold:
    post:
      operationId: jobs_hold_create
      description: Keep a waiting job from starting. Of an array that is running,
        the waiting tasks are held.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this job.
        required: true
      tags:
      - jobs
      security:
      - token: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/jobs/{id}/labels:
    post:
      operationId: jobs_labels_create
      description: Set or remove labels, in any state.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this job.
        required: true
      tags:
      - jobs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/LabelChanges'
            examples:
              OneSet,OneRemoved:
                value:
                  labels:
                    best: 'yes'
                    draft: null
                summary: One set, one removed
        required: true
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/jobs/{id}/logs:
    get:
      operationId: jobs_logs_retrieve
      description: Read the job's output. It is empty until the job starts.
      parameters:
      - in: query
        name: follow
        schema:
          type: boolean
          default: false
        description: Keep sending until the job has ended.
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this job.
        required: true
      - in: query
        name: offset
        schema:
          type: integer
          maximum: 9007199254740992
          minimum: 0
          format: int64
          default: 0
        description: In bytes.
      - in: query
        name: stream
        schema:
          enum:
          - stdout
          - stderr
          type: string
          x-spec-enum-id: ff6c0a075100a248
          default: stdout
          minLength: 1
        description: |-
          * `stdout` - stdout
          * `stderr` - stderr
      - in: query
        name: tail
        schema:
          type: integer
          minimum: 0
        description: Start at the last so many lines instead.
      - in: query
        name: task
        schema:
          type: integer
          minimum: 0
        description: Of an array. By default, its first.
      tags:
      - jobs
      security:
      - token: []
      responses:
        '200':
          headers:
            X-Offset:
              schema:
                type: integer
              description: Where the body starts.
            X-Next-Offset:
              schema:
                type: integer
              description: The `offset` to go on from. Not while a log is followed.
            X-Log-Complete:
              schema:
                type: boolean
              description: Whether the job had ended, so that nothing comes after
                this.
          content:
            text/plain:
              schema:
                type: string
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '410':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Gone
        '416':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Requested Range Not Satisfiable
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/jobs/{id}/open:
    post:
      operationId: jobs_open_create
      description: Get a link into your own running app. It stops working when this
        token does.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this job.
        required: true
      tags:
      - jobs
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AppLink'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/jobs/{id}/reject:
    post:
      operationId: jobs_reject_create
      description: Reject a job that is `awaiting_approval`. For administrators.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this job.
        required: true
      tags:
      - jobs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Note'
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/jobs/{id}/release:
    post:
      operationId: jobs_release_create
      description: Let a held job start.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this job.
        required: true
      tags:
      - jobs
      security:
      - token: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/jobs/{id}/request:
    get:
      operationId: jobs_request_retrieve
      description: Show what was sent, and what the job depends on.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this job.
        required: true
      tags:
      - jobs
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SentJob'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/jobs/{id}/resubmit:
    post:
      operationId: jobs_resubmit_create
      description: Submit the job again, as a new one of yours, with any changes.
        An unfinished one needs `replace`.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Up to 255 characters. The same key and body again return what
          the first request made.
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this job.
        required: true
      tags:
      - jobs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/JobChanges'
            examples:
              WithMoreTime:
                value:
                  resources:
                    walltime: 4h
                  env:
                    SEED: null
                summary: With more time
      security:
      - token: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/jobs/{id}/settle:
    post:
      operationId: jobs_settle_create
      description: Enter the outcome of a job that is `lost`. For administrators.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this job.
        required: true
      tags:
      - jobs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Settlement'
            examples:
              ItHasCompleted:
                value:
                  outcome: completed
                summary: It has completed
        required: true
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/jobs/{id}/tasks:
    get:
      operationId: jobs_tasks_list
      description: List an array's tasks, by ascending id. A job that is no array
        has none.
      parameters:
      - in: query
        name: cursor
        schema:
          type: string
          pattern: ^[0-9]{1,10}$
          minLength: 1
        description: From `next`.
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this job.
        required: true
      - in: query
        name: limit
        schema:
          type: integer
          minimum: 1
        description: 'How many results a page has: 100 by default, and 1000 at most.'
      - in: query
        name: state
        schema:
          type: array
          items:
            enum:
            - awaiting_approval
            - accepted
            - submitting
            - queued
            - held
            - running
            - completed
            - failed
            - cancelled
            - lost
            type: string
            description: |-
              * `awaiting_approval` - awaiting_approval
              * `accepted` - accepted
              * `submitting` - submitting
              * `queued` - queued
              * `held` - held
              * `running` - running
              * `completed` - completed
              * `failed` - failed
              * `cancelled` - cancelled
              * `lost` - lost
            x-spec-enum-id: c0c60689eda99cfe
      tags:
      - jobs
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TaskPage'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/jobs/{id}/update:
    post:
      operationId: jobs_update_create
      description: Change a waiting job's time limit or name. It is checked anew,
        and keeps its place in the queue.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this job.
        required: true
      tags:
      - jobs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/JobUpdate'
            examples:
              TwoHours:
                value:
                  walltime: 2h
                summary: Two hours
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/jobs/{id}/usage:
    get:
      operationId: jobs_usage_retrieve
      description: Show what a job has used so far of its GPUs, CPUs and memory, with
        advice once it has ended.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this job.
        required: true
      tags:
      - jobs
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/JobUsage'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/jobs/bulk:
    post:
      operationId: jobs_bulk_create
      description: Submit up to 1,000 jobs, all or none. An error's `field` has the
        index of its job.
      parameters:
      - in: header
        name: Idempotency-Key
        schema:
          type: string
        description: Up to 255 characters. The same key and body again return what
          the first request made.
      tags:
      - jobs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Batch'
            examples:
              OneJobAfterAnother:
                value:
                  jobs:
                  - name: train
                    script: |
                      #!/bin/bash
                      srun printenv CUDA_VISIBLE_DEVICES SEED
                    resources:
                      gpus: 1
                      gpu_memory: 24G
                      cpus: 5
                      memory: 20G
                      walltime: 59m
                    modules:
                    - cuda
                    env:
                      SEED: '1'
                  - name: evaluate
                    script: |
                      #!/bin/bash
                      srun printenv CUDA_VISIBLE_DEVICES SEED
                    resources:
                      gpus: 1
                      gpu_memory: 24G
                      cpus: 5
                      memory: 20G
                      walltime: 59m
                    modules:
                    - cuda
                    env:
                      SEED: '1'
                    depends_on:
                    - 0
                summary: One job after another
        required: true
      security:
      - token: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BatchResult'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/jobs/cancel:
    post:
      operationId: jobs_cancel_matching
      description: Cancel your unfinished jobs that match the filters, of which there
        must be at least one.
      parameters:
      - in: query
        name: account
        schema:
          type: string
          format: uuid
      - in: query
        name: batch
        schema:
          type: string
          format: uuid
      - in: query
        name: created_after
        schema:
          type: string
          format: date-time
      - in: query
        name: created_before
        schema:
          type: string
          format: date-time
      - in: query
        name: everyone
        schema:
          type: boolean
          default: false
        description: Also the jobs of others that you may cancel.
      - in: query
        name: id
        schema:
          type: string
        description: The start of the id.
      - in: query
        name: label
        schema:
          type: string
        description: '`NAME=VALUE`, or `NAME` for any value.'
      - in: query
        name: name
        schema:
          type: string
      - in: query
        name: owner
        schema:
          type: string
        description: A mail address.
      - in: query
        name: parent
        schema:
          type: string
          format: uuid
      - in: query
        name: site
        schema:
          type: string
      - in: query
        name: state
        schema:
          type: array
          items:
            type: string
            x-spec-enum-id: da0a0fb63ceb32a9
            enum:
            - accepted
            - awaiting_approval
            - cancelled
            - completed
            - failed
            - held
            - lost
            - queued
            - running
            - submitting
        description: |-
          * `awaiting_approval` - awaiting_approval
          * `accepted` - accepted
          * `submitting` - submitting
          * `queued` - queued
          * `held` - held
          * `running` - running
          * `completed` - completed
          * `failed` - failed
          * `cancelled` - cancelled
          * `lost` - lost
        explode: true
        style: form
      tags:
      - jobs
      security:
      - token: []
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Cancels'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/jobs/check:
    post:
      operationId: jobs_check_create
      description: Check a job without submitting it. A job that would be refused
        gets 200 too, with `ok` false.
      tags:
      - jobs
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/JobSpec'
            examples:
              OneGPU:
                value:
                  name: train
                  script: |
                    #!/bin/bash
                    srun printenv CUDA_VISIBLE_DEVICES SEED
                  resources:
                    gpus: 1
                    gpu_memory: 24G
                    cpus: 5
                    memory: 20G
                    walltime: 59m
                  modules:
                  - cuda
                  env:
                    SEED: '1'
                summary: One GPU
              AScriptWithItsOwnDirectives:
                value:
                  script: |
                    #!/bin/bash
                    #SBATCH --gres=gpu:1 --mem=8G --time=30
                    srun hostname
                summary: A script with its own directives
        required: true
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Verdict'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/leases:
    get:
      operationId: leases_list
      description: Which account had which service account, and when. For administrators.
      parameters:
      - name: cursor
        required: false
        in: query
        description: From `next`.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: 'How many results a page has: 100 by default, and 1000 at most.'
        schema:
          type: integer
      - in: query
        name: open
        schema:
          type: boolean
        description: Only those that are not back in the pool, or the others.
      - in: query
        name: site
        schema:
          type: string
      - in: query
        name: unix_user
        schema:
          type: string
      tags:
      - leases
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedLeaseList'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/leases/{id}:
    get:
      operationId: leases_retrieve
      description: Which account had which service account, and when. For administrators.
      parameters:
      - in: path
        name: id
        schema:
          type: integer
        description: A unique integer value identifying this lease.
        required: true
      tags:
      - leases
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Lease'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/leases/{id}/release:
    post:
      operationId: leases_release_create
      description: Return a service account to the pool. The next project can read
        whatever you have left in it.
      parameters:
      - in: path
        name: id
        schema:
          type: integer
        description: A unique integer value identifying this lease.
        required: true
      tags:
      - leases
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Lease'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/maintenance-windows:
    get:
      operationId: maintenance_windows_list
      description: Maintenance windows, the latest first. For administrators.
      parameters:
      - name: cursor
        required: false
        in: query
        description: From `next`.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: 'How many results a page has: 100 by default, and 1000 at most.'
        schema:
          type: integer
      tags:
      - maintenance-windows
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedWindowList'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
    post:
      operationId: maintenance_windows_create
      description: Announce a window.
      tags:
      - maintenance-windows
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewWindow'
            examples:
              AMorning:
                value:
                  site: demo
                  starts_at: '2099-01-10T08:00:00+01:00'
                  ends_at: '2099-01-10T12:00:00+01:00'
                summary: A morning
        required: true
      security:
      - token: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Window'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/maintenance-windows/{id}:
    get:
      operationId: maintenance_windows_retrieve
      description: Maintenance windows, the latest first. For administrators.
      parameters:
      - in: path
        name: id
        schema:
          type: integer
        description: A unique integer value identifying this maintenance window.
        required: true
      tags:
      - maintenance-windows
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Window'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/maintenance-windows/{id}/end:
    post:
      operationId: maintenance_windows_end_create
      description: End a window now, or call it off.
      parameters:
      - in: path
        name: id
        schema:
          type: integer
        description: A unique integer value identifying this maintenance window.
        required: true
      tags:
      - maintenance-windows
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Window'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/me:
    get:
      operationId: me_retrieve
      description: Show who the token belongs to.
      tags:
      - me
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Me'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/me/export:
    get:
      operationId: me_export
      description: Download everything that the gateway holds on you. Files and logs
        are on the cluster.
      tags:
      - me
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/sites:
    get:
      operationId: sites_list
      description: The clusters, with what they offer and allow.
      parameters:
      - name: cursor
        required: false
        in: query
        description: From `next`.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: 'How many results a page has: 100 by default, and 1000 at most.'
        schema:
          type: integer
      tags:
      - sites
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedSiteList'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/sites/{name}:
    get:
      operationId: sites_retrieve
      description: The clusters, with what they offer and allow.
      parameters:
      - in: path
        name: name
        schema:
          type: string
          pattern: ^[a-z0-9_-]+$
        required: true
      tags:
      - sites
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Site'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/sites/{name}/accept-terms:
    post:
      operationId: sites_accept_terms_create
      description: Accept the terms in `profile.accounts.terms`. Only people whose
        accounts were imported need this.
      parameters:
      - in: path
        name: name
        schema:
          type: string
          pattern: ^[a-z0-9_-]+$
        required: true
      tags:
      - sites
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TermsAcceptance'
      security:
      - token: []
      responses:
        '204':
          description: No response body
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/sites/{name}/availability:
    get:
      operationId: sites_availability_retrieve
      description: Show total and free GPUs by model, and each node. It comes from
        a cache, and says how old it is.
      parameters:
      - in: path
        name: name
        schema:
          type: string
          pattern: ^[a-z0-9_-]+$
        required: true
      tags:
      - sites
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Availability'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/status:
    get:
      operationId: status_retrieve
      description: Show the state of the sites, the worker, mail and backups. For
        administrators.
      tags:
      - status
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GatewayStatus'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/tokens:
    get:
      operationId: tokens_list
      description: Your API tokens.
      parameters:
      - name: cursor
        required: false
        in: query
        description: From `next`.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: 'How many results a page has: 100 by default, and 1000 at most.'
        schema:
          type: integer
      tags:
      - tokens
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedTokenList'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
    post:
      operationId: tokens_create
      description: Make a token.
      tags:
      - tokens
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TokenSpec'
            examples:
              ForADashboard:
                value:
                  name: dashboard
                  read_only: true
                  days: 90
                summary: For a dashboard
        required: true
      security:
      - token: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NewToken'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/tokens/{id}:
    delete:
      operationId: tokens_destroy
      description: Revoke a token.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this token.
        required: true
      tags:
      - tokens
      security:
      - token: []
      responses:
        '204':
          description: No response body
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/usage:
    get:
      operationId: usage_retrieve
      description: 'Show who used how many GPU hours: in your own jobs, and in accounts
        that you own, tutor or administer.'
      parameters:
      - in: query
        name: by
        schema:
          type: string
          default: account
          minLength: 1
        description: Some of institute, tutor, account, user, site, month, split by
          commas.
      - in: query
        name: from
        schema:
          type: string
          format: date
        description: The first day. By default, 1 January of that year.
      - in: query
        name: to
        schema:
          type: string
          format: date
        description: The last day. By default, today.
      tags:
      - usage
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/UsageReport'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/usage.csv:
    get:
      operationId: usage_csv
      description: Download the rows of /usage as CSV.
      parameters:
      - in: query
        name: by
        schema:
          type: string
          default: account
          minLength: 1
        description: Some of institute, tutor, account, user, site, month, split by
          commas.
      - in: query
        name: from
        schema:
          type: string
          format: date
        description: The first day. By default, 1 January of that year.
      - in: query
        name: to
        schema:
          type: string
          format: date
        description: The last day. By default, today.
      tags:
      - usage.csv
      security:
      - token: []
      responses:
        '200':
          content:
            text/csv:
              schema:
                type: string
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/users:
    get:
      operationId: users_list
      description: People and their roles. For administrators of all sites.
      parameters:
      - name: cursor
        required: false
        in: query
        description: From `next`.
        schema:
          type: string
      - in: query
        name: email
        schema:
          type: string
      - in: query
        name: institute
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: 'How many results a page has: 100 by default, and 1000 at most.'
        schema:
          type: integer
      tags:
      - users
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedUserList'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
    post:
      operationId: users_create
      description: Add a person.
      tags:
      - users
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewUser'
            examples:
              AnEmployee:
                value:
                  email: new.tutor@example.edu
                  employee: true
                summary: An employee
        required: true
      security:
      - token: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/User'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/users/{id}:
    get:
      operationId: users_retrieve
      description: People and their roles. For administrators of all sites.
      parameters:
      - in: path
        name: id
        schema:
          type: integer
        description: A unique integer value identifying this user.
        required: true
      tags:
      - users
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/User'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/users/{id}/block:
    post:
      operationId: users_block_create
      description: End a person's sessions, revoke their tokens, cancel their jobs
        and withdraw their requests.
      parameters:
      - in: path
        name: id
        schema:
          type: integer
        description: A unique integer value identifying this user.
        required: true
      tags:
      - users
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Removal'
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/User'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/users/{id}/dependants:
    get:
      operationId: users_dependants_list
      description: List who would be left without a tutor or an owner if this person
        went.
      parameters:
      - in: path
        name: id
        schema:
          type: integer
        description: A unique integer value identifying this user.
        required: true
      tags:
      - users
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                type: array
                items:
                  $ref: '#/components/schemas/Dependant'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/users/{id}/details:
    post:
      operationId: users_details_create
      description: Change a person's name or institute.
      parameters:
      - in: path
        name: id
        schema:
          type: integer
        description: A unique integer value identifying this user.
        required: true
      tags:
      - users
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Details'
            examples:
              AnotherInstitute:
                value:
                  institute: Physics
                summary: Another institute
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/User'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/users/{id}/erase:
    post:
      operationId: users_erase_create
      description: Block a person, close their accounts, and remove their address,
        name and words. It cannot be undone.
      parameters:
      - in: path
        name: id
        schema:
          type: integer
        description: A unique integer value identifying this user.
        required: true
      tags:
      - users
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Removal'
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/User'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/users/{id}/export:
    get:
      operationId: users_export_retrieve
      description: Download everything that the gateway holds on a person.
      parameters:
      - in: path
        name: id
        schema:
          type: integer
        description: A unique integer value identifying this user.
        required: true
      tags:
      - users
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                type: object
                additionalProperties: {}
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/users/{id}/roles:
    post:
      operationId: users_roles_create
      description: Change a person's roles.
      parameters:
      - in: path
        name: id
        schema:
          type: integer
        description: A unique integer value identifying this user.
        required: true
      tags:
      - users
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Roles'
            examples:
              AnAdministratorOfOneSite:
                value:
                  admin: true
                  sites:
                  - demo
                summary: An administrator of one site
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/User'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/users/{id}/tokens:
    get:
      operationId: users_tokens_list
      description: List a person's tokens.
      parameters:
      - name: cursor
        required: false
        in: query
        description: From `next`.
        schema:
          type: string
      - in: path
        name: id
        schema:
          type: integer
        description: A unique integer value identifying this user.
        required: true
      - name: limit
        required: false
        in: query
        description: 'How many results a page has: 100 by default, and 1000 at most.'
        schema:
          type: integer
      tags:
      - users
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedTokenList'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/users/{id}/tokens/{token}:
    delete:
      operationId: users_tokens_destroy
      description: Revoke a person's token.
      parameters:
      - in: path
        name: id
        schema:
          type: integer
        description: A unique integer value identifying this user.
        required: true
      - in: path
        name: token
        schema:
          type: string
          format: uuid
        required: true
      tags:
      - users
      security:
      - token: []
      responses:
        '204':
          description: No response body
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/users/{id}/unblock:
    post:
      operationId: users_unblock_create
      description: Let a blocked person sign in again.
      parameters:
      - in: path
        name: id
        schema:
          type: integer
        description: A unique integer value identifying this user.
        required: true
      tags:
      - users
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Note'
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/User'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/webhooks:
    get:
      operationId: webhooks_list
      description: Your webhooks. Each gets your events, signed as the Standard Webhooks
        specification has it.
      parameters:
      - name: cursor
        required: false
        in: query
        description: From `next`.
        schema:
          type: string
      - name: limit
        required: false
        in: query
        description: 'How many results a page has: 100 by default, and 1000 at most.'
        schema:
          type: integer
      tags:
      - webhooks
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedWebhookList'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
    post:
      operationId: webhooks_create
      description: Add a webhook.
      tags:
      - webhooks
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/WebhookSpec'
            examples:
              WhenAJobHasEnded:
                value:
                  url: https://ci.example.edu/jobgate
                  kinds:
                  - job.completed
                  - job.failed
                summary: When a job has ended
        required: true
      security:
      - token: []
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NewWebhook'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Request Entity Too Large
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                UnprocessableEntity:
                  value:
                    type: about:blank
                    title: Unprocessable Entity
                    status: 422
                    detail: The site allows 10 CPUs for each GPU.
                    errors:
                    - code: too_many_cpus
                      detail: The site allows 10 CPUs for each GPU.
                      fix: Ask for 10.
                      field: resources.cpus
                      line: null
                  summary: Unprocessable Entity
          description: Unprocessable Entity
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/webhooks/{id}:
    get:
      operationId: webhooks_retrieve
      description: Your webhooks. Each gets your events, signed as the Standard Webhooks
        specification has it.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this webhook.
        required: true
      tags:
      - webhooks
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Webhook'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
    delete:
      operationId: webhooks_destroy
      description: Delete a webhook, with its deliveries.
      parameters:
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this webhook.
        required: true
      tags:
      - webhooks
      security:
      - token: []
      responses:
        '204':
          description: No response body
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
  /api/v1/webhooks/{id}/deliveries:
    get:
      operationId: webhooks_deliveries_list
      description: List the calls of the last 30 days and those still to be made,
        newest first.
      parameters:
      - name: cursor
        required: false
        in: query
        description: From `next`.
        schema:
          type: string
      - in: path
        name: id
        schema:
          type: string
          format: uuid
        description: A UUID string identifying this webhook.
        required: true
      - name: limit
        required: false
        in: query
        description: 'How many results a page has: 100 by default, and 1000 at most.'
        schema:
          type: integer
      tags:
      - webhooks
      security:
      - token: []
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PaginatedDeliveryList'
          description: ''
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
              examples:
                BadRequest:
                  value:
                    type: about:blank
                    title: Bad Request
                    status: 400
                    detail: '''20'' has no unit.'
                    errors:
                    - code: invalid_value
                      detail: '''20'' has no unit.'
                      fix: Give a size such as "20G".
                      field: resources.memory
                      line: null
                  summary: Bad Request
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Unauthorized
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Not Found
        '429':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Too Many Requests
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/ProblemDetails'
          description: Service Unavailable
components:
  schemas:
    Account:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        id:
          type: string
          format: uuid
        state:
          enum:
          - provisioning
          - active
          - suspended
          - expired
          - closed
          type: string
          description: |-
            * `provisioning` - provisioning
            * `active` - active
            * `suspended` - suspended
            * `expired` - expired
            * `closed` - closed
          x-spec-enum-id: 0a6d5ce6a6446f95
        detail:
          type:
          - string
          - 'null'
          description: What provisioning waits for.
        site:
          type: string
        project:
          type: string
        owner:
          type: string
        tutor_email:
          type:
          - string
          - 'null'
        request:
          type: string
          format: uuid
        grant:
          $ref: '#/components/schemas/Grant'
        workspace:
          type:
          - string
          - 'null'
          description: The folder on the cluster in which jobs start.
        unix_user:
          type:
          - string
          - 'null'
          description: Whom its jobs run as.
        created_at:
          type: string
          format: date-time
        expires_at:
          type: string
          format: date-time
          description: From then on it takes no jobs.
        readable_until:
          type: string
          format: date-time
          description: From then on it is closed.
      required:
      - created_at
      - detail
      - expires_at
      - grant
      - id
      - owner
      - project
      - readable_until
      - request
      - site
      - state
      - tutor_email
      - unix_user
      - workspace
    AccountDecision:
      additionalProperties: false
      description: What comes with suspending, resuming or closing an account.
      properties:
        note:
          description: Everyone concerned sees it.
          maxLength: 2000
          title: Note
          type: string
        with_students:
          description: For a course, also for its students.
          title: With Students
          type: boolean
      title: AccountDecision
      type: object
    AccountImport:
      additionalProperties: false
      description: Existing accounts, as `docs/moving-in.md` describes them.
      properties:
        site:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          description: It may be left out if there is only one.
          title: Site
        csv:
          description: The file's text.
          title: Csv
          type: string
        dry_run:
          description: Check it, and store nothing.
          title: Dry Run
          type: boolean
        send_mail:
          description: Tell new owners and members.
          title: Send Mail
          type: boolean
      required:
      - csv
      title: AccountImport
      type: object
    AccountRequest:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        id:
          type: string
          format: uuid
        kind:
          enum:
          - account
          - course
          - extension
          - member
          - students
          type: string
          description: |-
            * `account` - account
            * `course` - course
            * `extension` - extension
            * `member` - member
            * `students` - students
          x-spec-enum-id: 543ba1df38590a81
        state:
          enum:
          - pending_tutor
          - pending_admin
          - needs_info
          - approved
          - rejected
          - withdrawn
          type: string
          description: |-
            * `pending_tutor` - pending_tutor
            * `pending_admin` - pending_admin
            * `needs_info` - needs_info
            * `approved` - approved
            * `rejected` - rejected
            * `withdrawn` - withdrawn
          x-spec-enum-id: 54a5a43263d0ba2a
        revision:
          type: integer
          description: Grows with each step and each edit.
        account:
          type:
          - string
          - 'null'
          format: uuid
          description: That it made, or changes.
        site:
          type: string
        applicant:
          type: string
        tutor_email:
          type:
          - string
          - 'null'
        project:
          type: string
        description:
          type: string
        duration_months:
          type: integer
          description: In an extension, the further months.
        personal_data:
          type: boolean
        job_classes:
          type: array
          items:
            $ref: '#/components/schemas/JobClass'
        students:
          type: array
          items:
            type: string
          description: Of a course, or the one who is to join.
        max_gpus_in_use:
          type:
          - integer
          - 'null'
        gpu_hours:
          type:
          - integer
          - 'null'
        terms_version:
          type:
          - string
          - 'null'
          description: The site's terms of use that the applicant accepted.
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Problem'
        note:
          type:
          - string
          - 'null'
          description: What came with the latest step.
        created_at:
          type: string
          format: date-time
      required:
      - account
      - applicant
      - created_at
      - description
      - duration_months
      - gpu_hours
      - id
      - job_classes
      - kind
      - max_gpus_in_use
      - note
      - personal_data
      - project
      - revision
      - site
      - state
      - students
      - terms_version
      - tutor_email
      - warnings
    AppLink:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        origin:
          type:
          - string
          - 'null'
          description: The app's own, which also takes your token. Null without a
            wildcard name.
        path:
          type: string
          description: There, it lets one browser in, within a minute.
      required:
      - origin
      - path
    AppSpec:
      additionalProperties: false
      description: An app to start. The other fields are those of a job.
      properties:
        account:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          description: The account's id. Someone who has only one may leave it out.
          title: Account
        name:
          anyOf:
          - maxLength: 200
            type: string
          - type: 'null'
          description: By default, the name in the script's directives.
          title: Name
        resources:
          $ref: '#/components/schemas/Resources'
        modules:
          description: Environment modules to load first.
          items:
            maxLength: 200
            minLength: 1
            type: string
          maxItems: 100
          title: Modules
          type: array
        env:
          additionalProperties:
            anyOf:
            - type: string
            - $ref: '#/components/schemas/Secret'
          description: Environment variables and secrets, at most 64 KiB in all.
          maxProperties: 500
          title: Env
          type: object
        workdir:
          anyOf:
          - maxLength: 1000
            type: string
          - type: 'null'
          description: Where the job starts, in the workspace. A script's `--chdir`
            goes on from it.
          title: Workdir
        labels:
          additionalProperties:
            maxLength: 200
            type: string
          description: Your own names and values, to find jobs by.
          maxProperties: 50
          propertyNames:
            maxLength: 200
            minLength: 1
          title: Labels
          type: object
        depends_on:
          description: Jobs that must complete first.
          items:
            format: uuid
            type: string
          maxItems: 1000
          title: Depends On
          type: array
        notify:
          description: When to mail the job's owner.
          items:
            enum:
            - start
            - end
            - fail
            type: string
          maxItems: 10
          title: Notify
          type: array
        setup:
          description: A small job without a GPU, to install packages, compile or
            download.
          title: Setup
          type: boolean
        venv:
          anyOf:
          - type: string
          - type: 'null'
          description: A Python virtual environment in the workspace, to activate.
          title: Venv
        mounts:
          description: Links to make where the job starts, to paths in the workspace.
          maxProperties: 50
          patternProperties:
            ^\w[\w.+ -]{0,199}$:
              type: string
          title: Mounts
          type: object
        app:
          description: Such as `jupyter`, `vscode`, `tensorboard` or `terminal`.
          maxLength: 200
          minLength: 1
          title: App
          type: string
      required:
      - app
      title: AppSpec
      type: object
    Application:
      additionalProperties: false
      description: A request for an account. Sending it accepts the site's terms of
        use.
      properties:
        site:
          maxLength: 200
          minLength: 1
          title: Site
          type: string
        project:
          maxLength: 200
          minLength: 1
          title: Project
          type: string
        description:
          maxLength: 10000
          title: Description
          type: string
        duration_months:
          maximum: 120
          minimum: 1
          title: Duration Months
          type: integer
        tutor_email:
          anyOf:
          - maxLength: 508
            type: string
          - type: 'null'
          description: An employee who supervises the project. For students.
          title: Tutor Email
        personal_data:
          description: Whether the project handles personal data.
          title: Personal Data
          type: boolean
        job_classes:
          description: Each job must fit one of these.
          items:
            $ref: '#/components/schemas/JobClass'
          maxItems: 20
          minItems: 1
          title: Job Classes
          type: array
        students:
          anyOf:
          - items:
              type: string
            type: array
          - type: string
          description: 'Makes it a course: each gets an account. A list, or pasted
            text.'
          title: Students
        max_gpus_in_use:
          anyOf:
          - minimum: 1
            type: integer
          - type: 'null'
          description: GPUs at once, for each account. A course has a cap.
          title: Max Gpus In Use
        terms_version:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          description: The terms that you have read. Other ones are refused.
          title: Terms Version
        applicant_name:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          description: Your name, unless the gateway has it.
          title: Applicant Name
        institute:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          description: Your institute, unless the gateway has it.
          title: Institute
      required:
      - site
      - project
      - duration_months
      - job_classes
      title: Application
      type: object
    Approval:
      additionalProperties: false
      description: Whatever is left out is granted as asked. A tutor gives the note
        only.
      properties:
        note:
          description: Everyone concerned sees it.
          maxLength: 2000
          title: Note
          type: string
        revision:
          anyOf:
          - minimum: 1
            type: integer
          - type: 'null'
          description: The revision that you have read. Any other is refused.
          title: Revision
        job_classes:
          anyOf:
          - items:
              $ref: '#/components/schemas/JobClass'
            maxItems: 20
            minItems: 1
            type: array
          - type: 'null'
          title: Job Classes
        max_gpus_in_use:
          anyOf:
          - minimum: 0
            type: integer
          - type: 'null'
          description: GPUs that the account's jobs may hold at once.
          title: Max Gpus In Use
        max_running_jobs:
          anyOf:
          - minimum: 1
            type: integer
          - type: 'null'
          description: Jobs that the account may run at once.
          title: Max Running Jobs
        gpu_hours:
          anyOf:
          - minimum: 0
            type: integer
          - type: 'null'
          description: A budget for the account's whole life.
          title: Gpu Hours
        scheduler_account:
          anyOf:
          - maxLength: 200
            pattern: ^[A-Za-z0-9_][A-Za-z0-9_.@+-]*$
            type: string
          - type: 'null'
          description: Slurm's account, or Grid Engine's project.
          title: Scheduler Account
        qos:
          anyOf:
          - maxLength: 200
            pattern: ^[A-Za-z0-9_][A-Za-z0-9_.@+-]*$
            type: string
          - type: 'null'
          title: Qos
        reservation:
          anyOf:
          - maxLength: 200
            pattern: ^[A-Za-z0-9_][A-Za-z0-9_.@+-]*$
            type: string
          - type: 'null'
          title: Reservation
        restricted:
          anyOf:
          - items:
              maxLength: 200
              minLength: 1
              type: string
            maxItems: 100
            type: array
          - type: 'null'
          description: Restricted GPU models.
          title: Restricted
        contributor:
          anyOf:
          - type: boolean
          - type: 'null'
          description: The account belongs to a group that bought nodes.
          title: Contributor
        duration_months:
          anyOf:
          - maximum: 120
            minimum: 0
            type: integer
          - type: 'null'
          title: Duration Months
        unix_user:
          anyOf:
          - maxLength: 64
            pattern: ^[A-Za-z0-9_][A-Za-z0-9_.@-]*$
            type: string
          - type: 'null'
          description: The applicant's own Unix account, to run the jobs as.
          title: Unix User
        confirm_tutor:
          anyOf:
          - type: boolean
          - type: 'null'
          description: You know the tutor to be an employee.
          title: Confirm Tutor
      title: Approval
      type: object
    Availability:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        gpus:
          type: array
          items:
            $ref: '#/components/schemas/GpuStock'
        nodes:
          type: array
          items:
            $ref: '#/components/schemas/Node'
        measured_at:
          type:
          - string
          - 'null'
          format: date-time
          description: Null if the cluster has never answered.
        age_seconds:
          type:
          - integer
          - 'null'
        maintenance:
          type: array
          items:
            $ref: '#/components/schemas/Maintenance'
      required:
      - age_seconds
      - gpus
      - maintenance
      - measured_at
      - nodes
    Batch:
      additionalProperties: false
      description: Jobs that are stored together, or not at all.
      properties:
        jobs:
          items:
            $ref: '#/components/schemas/BatchJob'
          maxItems: 1000
          minItems: 1
          title: Jobs
          type: array
      required:
      - jobs
      title: Batch
      type: object
    BatchJob:
      additionalProperties: false
      description: A job request, in which a number stands for the job of the batch
        that has this index.
      properties:
        account:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          description: The account's id. Someone who has only one may leave it out.
          title: Account
        name:
          anyOf:
          - maxLength: 200
            type: string
          - type: 'null'
          description: By default, the name in the script's directives.
          title: Name
        script:
          description: At most 1 MiB. Its `#SBATCH` or `#$` lines are read and checked
            too.
          title: Script
          type: string
        script_name:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: The script's file name. It names a job that has no other name.
          title: Script Name
        resources:
          $ref: '#/components/schemas/Resources'
        modules:
          description: Environment modules to load first.
          items:
            maxLength: 200
            minLength: 1
            type: string
          maxItems: 100
          title: Modules
          type: array
        env:
          additionalProperties:
            anyOf:
            - type: string
            - $ref: '#/components/schemas/Secret'
          description: Environment variables and secrets, at most 64 KiB in all.
          maxProperties: 500
          title: Env
          type: object
        args:
          description: The script's arguments, at most 64 KiB in all.
          items:
            type: string
          maxItems: 1000
          title: Args
          type: array
        workdir:
          anyOf:
          - maxLength: 1000
            type: string
          - type: 'null'
          description: Where the job starts, in the workspace. A script's `--chdir`
            goes on from it.
          title: Workdir
        hold:
          description: Queue the job, but do not start it until it is released.
          title: Hold
          type: boolean
        array:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          description: Task ids such as `1-9:2`, or `1-100%5` for five at once. Each
            sees `JOBGATE_TASK_ID`.
          title: Array
        only_tasks:
          anyOf:
          - items:
              minimum: 0
              type: integer
            maxItems: 10000
            minItems: 1
            type: array
          - type: 'null'
          description: Run only these tasks of the array.
          title: Only Tasks
        depends_on:
          description: Jobs that must complete first.
          items:
            anyOf:
            - format: uuid
              type: string
            - minimum: 0
              type: integer
          maxItems: 1000
          title: Depends On
          type: array
        after:
          description: Jobs that must have ended first.
          items:
            anyOf:
            - format: uuid
              type: string
            - minimum: 0
              type: integer
          maxItems: 1000
          title: After
          type: array
        labels:
          additionalProperties:
            maxLength: 200
            type: string
          description: Your own names and values, to find jobs by.
          maxProperties: 50
          propertyNames:
            maxLength: 200
            minLength: 1
          title: Labels
          type: object
        notify:
          description: When to mail the job's owner.
          items:
            enum:
            - start
            - end
            - fail
            type: string
          maxItems: 10
          title: Notify
          type: array
        setup:
          description: A small job without a GPU, to install packages, compile or
            download.
          title: Setup
          type: boolean
        driver:
          description: A small job without a GPU that may run for days, for a workflow
            engine.
          title: Driver
          type: boolean
        venv:
          anyOf:
          - type: string
          - type: 'null'
          description: A Python virtual environment in the workspace, to activate.
          title: Venv
        mounts:
          description: Links to make where the job starts, to paths in the workspace.
          maxProperties: 50
          patternProperties:
            ^\w[\w.+ -]{0,199}$:
              type: string
          title: Mounts
          type: object
        sweep:
          description: Makes an array with a task for each combination. `{NAME}` in
            `args` stands for the task's value.
          maxProperties: 20
          patternProperties:
            ^[A-Za-z_][A-Za-z0-9_]{0,63}$:
              items:
                type: string
              minItems: 1
              type: array
          title: Sweep
          type: object
        outputs:
          description: What `jg fetch` gets, as paths from where the job starts.
          items:
            maxLength: 1000
            type: string
          maxItems: 100
          title: Outputs
          type: array
        interactive:
          description: Run the script on a terminal, to attach once the job runs.
          title: Interactive
          type: boolean
        app:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          description: The script serves this app of the site. `POST /apps` writes
            one.
          title: App
      required:
      - script
      title: BatchJob
      type: object
    BatchResult:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Job'
          description: In the order sent.
      required:
      - results
    Cancellation:
      additionalProperties: false
      description: What to cancel, and why.
      properties:
        note:
          description: Everyone concerned sees it.
          maxLength: 2000
          title: Note
          type: string
        descendants:
          description: Also the jobs that it has submitted, and theirs. By default
            `true`.
          title: Descendants
          type: boolean
        tasks:
          anyOf:
          - items:
              minimum: 0
              type: integer
            maxItems: 1000
            minItems: 1
            type: array
          - type: 'null'
          description: Only these tasks of an array.
          title: Tasks
      title: Cancellation
      type: object
    Cancels:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        cancelled:
          type: integer
          description: Jobs that have ended in the gateway.
        requested:
          type: integer
          description: Jobs whose cancellation was passed on to the cluster.
      required:
      - cancelled
      - requested
    Card:
      type: object
      description: What a Grid Engine load sensor reports of one GPU.
      properties:
        name:
          type: string
        memory_free_mib:
          type:
          - integer
          - 'null'
        percent:
          type:
          - integer
          - 'null'
        processes:
          type:
          - integer
          - 'null'
      required:
      - memory_free_mib
      - name
      - percent
      - processes
    Copy:
      additionalProperties: false
      properties:
        source:
          title: Source
          type: string
        target:
          description: The new name itself, not a folder to put it in.
          title: Target
          type: string
        overwrite:
          description: Replace a file, or merge into a folder.
          title: Overwrite
          type: boolean
        only:
          anyOf:
          - items:
              minLength: 1
              type: string
            maxItems: 200000
            type: array
          - type: 'null'
          description: The files to take, from `source`. Those that are not there
            are left out.
          title: Only
      required:
      - source
      - target
      title: Copy
      type: object
    Delivery:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        id:
          type: string
          format: uuid
          description: The header `webhook-id`, which is the same at each attempt.
        event:
          type: integer
        kind:
          type: string
        state:
          enum:
          - pending
          - delivered
          - failed
          type: string
          description: |-
            * `pending` - pending
            * `delivered` - delivered
            * `failed` - failed
          x-spec-enum-id: 4ce8bb8797754367
        attempts:
          type: integer
        status:
          type:
          - integer
          - 'null'
          description: Of the latest answer.
        detail:
          type:
          - string
          - 'null'
          description: Why the latest attempt failed.
        created_at:
          type: string
          format: date-time
        tried_at:
          type:
          - string
          - 'null'
          format: date-time
        next_attempt_at:
          type:
          - string
          - 'null'
          format: date-time
      required:
      - attempts
      - created_at
      - detail
      - event
      - id
      - kind
      - next_attempt_at
      - state
      - status
      - tried_at
    Demand:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        total:
          $ref: '#/components/schemas/DemandRow'
        by_gpus:
          type: array
          items:
            $ref: '#/components/schemas/DemandRow'
        by_gpu_memory:
          type: array
          items:
            $ref: '#/components/schemas/DemandRow'
        by_memory:
          type: array
          items:
            $ref: '#/components/schemas/DemandRow'
        by_account:
          type: array
          items:
            $ref: '#/components/schemas/DemandRow'
      required:
      - by_account
      - by_gpu_memory
      - by_gpus
      - by_memory
      - total
    DemandRow:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        label:
          type: string
        classes:
          type: integer
          description: Job classes that were asked for.
        jobs:
          type: integer
        gpu_hours:
          type: number
          format: double
        measured_gpu_hours:
          type: number
          format: double
        idle_gpu_hours:
          type:
          - number
          - 'null'
          format: double
        mean_wait_seconds:
          type:
          - integer
          - 'null'
        longest_wait_seconds:
          type:
          - integer
          - 'null'
      required:
      - classes
      - gpu_hours
      - idle_gpu_hours
      - jobs
      - label
      - longest_wait_seconds
      - mean_wait_seconds
      - measured_gpu_hours
    Dependant:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        account:
          type:
          - string
          - 'null'
          format: uuid
          description: Null for a request.
        detail:
          type: string
      required:
      - account
      - detail
    Details:
      additionalProperties: false
      description: Whatever is left out stays.
      properties:
        name:
          anyOf:
          - maxLength: 200
            type: string
          - type: 'null'
          title: Name
        institute:
          anyOf:
          - maxLength: 200
            type: string
          - type: 'null'
          title: Institute
      title: Details
      type: object
    Elsewhere:
      type: object
      description: The same job on another of your accounts.
      properties:
        ok:
          type: boolean
        errors:
          type: array
          items:
            $ref: '#/components/schemas/Problem'
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Problem'
        placement:
          oneOf:
          - $ref: '#/components/schemas/Placement'
          - type: 'null'
        availability:
          oneOf:
          - $ref: '#/components/schemas/JobAvailability'
          - type: 'null'
        account:
          type: string
          format: uuid
        site:
          type: string
      required:
      - account
      - availability
      - errors
      - ok
      - placement
      - site
      - warnings
    Event:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        id:
          type: integer
          description: Later events have larger ones.
        kind:
          type: string
          description: Such as `job.running` or `account_request.approved`.
        subject:
          type: string
          description: The id of the job, request, account, user, token, webhook or
            site.
        actor:
          type:
          - string
          - 'null'
          description: Null for the gateway itself.
        data:
          type: object
          additionalProperties: {}
        created_at:
          type: string
          format: date-time
      required:
      - actor
      - created_at
      - data
      - id
      - kind
      - subject
    Extension:
      additionalProperties: false
      description: A request for more time or resources.
      properties:
        description:
          description: Why.
          maxLength: 10000
          title: Description
          type: string
        duration_months:
          description: Further months.
          maximum: 120
          minimum: 0
          title: Duration Months
          type: integer
        job_classes:
          anyOf:
          - items:
              $ref: '#/components/schemas/JobClass'
            maxItems: 20
            minItems: 1
            type: array
          - type: 'null'
          description: In place of the present ones.
          title: Job Classes
        max_gpus_in_use:
          anyOf:
          - minimum: 1
            type: integer
          - type: 'null'
          description: In place of the present cap.
          title: Max Gpus In Use
        gpu_hours:
          anyOf:
          - minimum: 1
            type: integer
          - type: 'null'
          description: In place of the present budget.
          title: Gpu Hours
      title: Extension
      type: object
    ExternalJob:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        account:
          type: string
          format: uuid
        scheduler_job_id:
          type: string
        seen_at:
          type: string
          format: date-time
      required:
      - account
      - scheduler_job_id
      - seen_at
    FileEntry:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        name:
          type: string
        path:
          type: string
          description: From the root of the workspace, or of the job's folder.
        quoted_path:
          type: string
          description: For a URL. It is exact even for a name that is not UTF-8.
        kind:
          enum:
          - file
          - folder
          - link
          - other
          type: string
          description: |-
            * `file` - file
            * `folder` - folder
            * `link` - link
            * `other` - other
          x-spec-enum-id: bcb34521e0c78bec
        size:
          type: integer
        mtime:
          type: integer
          description: Whole seconds since 1970.
        modified_at:
          type: string
          format: date-time
        executable:
          type: boolean
        version:
          type: string
          description: Changes whenever the file or its permissions do. It is the
            `ETag`.
      required:
      - executable
      - kind
      - modified_at
      - mtime
      - name
      - path
      - quoted_path
      - size
      - version
    FilePage:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/FileEntry'
        next:
          type:
          - string
          - 'null'
          format: uri
        now:
          type: integer
          description: The cluster's clock, in whole seconds since 1970.
      required:
      - next
      - now
      - results
    GatewayStatus:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        sites:
          type: array
          items:
            $ref: '#/components/schemas/SiteStatus'
        worker_runs:
          type: boolean
        stuck_mails:
          type: integer
        mail_error:
          type:
          - string
          - 'null'
        last_backup_at:
          type:
          - string
          - 'null'
          format: date-time
        missing_setup:
          type: array
          items:
            $ref: '#/components/schemas/MissingSetup'
      required:
      - last_backup_at
      - mail_error
      - missing_setup
      - sites
      - stuck_mails
      - worker_runs
    GpuStock:
      type: object
      description: GPUs of one model.
      properties:
        model:
          type: string
          description: The profile's name for it, or else the scheduler's.
        memory_mib:
          type:
          - integer
          - 'null'
          description: Of each.
        total:
          type: integer
        free:
          type:
          - integer
          - 'null'
          description: Null if the scheduler does not say.
      required:
      - free
      - memory_mib
      - model
      - total
    GpuUse:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        percent:
          type: number
          format: double
        memory_peak_mib:
          type: integer
        memory_mib:
          type: integer
      required:
      - memory_mib
      - memory_peak_mib
      - percent
    Grant:
      additionalProperties: false
      description: A job must fit one of the classes.
      properties:
        job_classes:
          items:
            $ref: '#/components/schemas/JobClass'
          maxItems: 20
          minItems: 1
          title: Job Classes
          type: array
        max_gpus_in_use:
          anyOf:
          - minimum: 0
            type: integer
          - type: 'null'
          description: GPUs that the account's jobs may hold at once.
          title: Max Gpus In Use
        max_running_jobs:
          anyOf:
          - minimum: 1
            type: integer
          - type: 'null'
          description: Jobs that the account may run at once.
          title: Max Running Jobs
        gpu_hours:
          anyOf:
          - minimum: 0
            type: integer
          - type: 'null'
          description: A budget for the account's whole life.
          title: Gpu Hours
        scheduler_account:
          anyOf:
          - maxLength: 200
            pattern: ^[A-Za-z0-9_][A-Za-z0-9_.@+-]*$
            type: string
          - type: 'null'
          description: Slurm's account, or Grid Engine's project.
          title: Scheduler Account
        qos:
          anyOf:
          - maxLength: 200
            pattern: ^[A-Za-z0-9_][A-Za-z0-9_.@+-]*$
            type: string
          - type: 'null'
          description: Slurm's QoS, in queues that do not prescribe one.
          title: Qos
        reservation:
          anyOf:
          - maxLength: 200
            pattern: ^[A-Za-z0-9_][A-Za-z0-9_.@+-]*$
            type: string
          - type: 'null'
          description: A reservation that the account's jobs run in.
          title: Reservation
        restricted:
          description: The restricted GPU models that the account may use.
          items:
            maxLength: 200
            minLength: 1
            type: string
          maxItems: 100
          title: Restricted
          type: array
        contributor:
          description: The account belongs to a group that bought nodes of the site.
          title: Contributor
          type: boolean
      required:
      - job_classes
      title: Grant
      type: object
    GrantChange:
      additionalProperties: false
      description: Whatever is left out stays, and a limit that is null is lifted.
      properties:
        note:
          description: Everyone concerned sees it.
          maxLength: 2000
          title: Note
          type: string
        with_students:
          description: For a course, also for its students.
          title: With Students
          type: boolean
        job_classes:
          anyOf:
          - items:
              $ref: '#/components/schemas/JobClass'
            maxItems: 20
            minItems: 1
            type: array
          - type: 'null'
          title: Job Classes
        max_gpus_in_use:
          anyOf:
          - minimum: 0
            type: integer
          - type: 'null'
          description: GPUs that the account's jobs may hold at once.
          title: Max Gpus In Use
        max_running_jobs:
          anyOf:
          - minimum: 1
            type: integer
          - type: 'null'
          description: Jobs that the account may run at once.
          title: Max Running Jobs
        gpu_hours:
          anyOf:
          - minimum: 0
            type: integer
          - type: 'null'
          description: A budget for the account's whole life.
          title: Gpu Hours
        scheduler_account:
          anyOf:
          - maxLength: 200
            pattern: ^[A-Za-z0-9_][A-Za-z0-9_.@+-]*$
            type: string
          - type: 'null'
          description: Slurm's account, or Grid Engine's project.
          title: Scheduler Account
        qos:
          anyOf:
          - maxLength: 200
            pattern: ^[A-Za-z0-9_][A-Za-z0-9_.@+-]*$
            type: string
          - type: 'null'
          title: Qos
        reservation:
          anyOf:
          - maxLength: 200
            pattern: ^[A-Za-z0-9_][A-Za-z0-9_.@+-]*$
            type: string
          - type: 'null'
          title: Reservation
        restricted:
          anyOf:
          - items:
              maxLength: 200
              minLength: 1
              type: string
            maxItems: 100
            type: array
          - type: 'null'
          description: Restricted GPU models.
          title: Restricted
        contributor:
          anyOf:
          - type: boolean
          - type: 'null'
          description: The account belongs to a group that bought nodes.
          title: Contributor
        duration_months:
          description: Further months.
          maximum: 120
          minimum: 0
          title: Duration Months
          type: integer
      title: GrantChange
      type: object
    Handover:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        id:
          type: string
          format: uuid
        role:
          enum:
          - tutor
          - owner
          type: string
          description: |-
            * `tutor` - tutor
            * `owner` - owner
          x-spec-enum-id: f31f8cc1b5b4613b
        state:
          enum:
          - pending
          - accepted
          - declined
          - withdrawn
          type: string
          description: |-
            * `pending` - pending
            * `accepted` - accepted
            * `declined` - declined
            * `withdrawn` - withdrawn
          x-spec-enum-id: 1e54cd88a32807a8
        successor:
          type: string
        asked_by:
          type: string
        accounts:
          type: array
          items:
            type: string
            format: uuid
        created_at:
          type: string
          format: date-time
      required:
      - accounts
      - asked_by
      - created_at
      - id
      - role
      - state
      - successor
    ImportResult:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        steps:
          type: array
          items:
            $ref: '#/components/schemas/ImportStep'
        notes:
          type: array
          items:
            type: string
      required:
      - notes
      - steps
    ImportStep:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        row:
          type: integer
        action:
          enum:
          - add
          - change
          - keep
          type: string
          description: |-
            * `add` - add
            * `change` - change
            * `keep` - keep
          x-spec-enum-id: b0342328d99e3074
        owner:
          type: string
        project:
          type: string
        details:
          type: array
          items:
            type: string
      required:
      - action
      - details
      - owner
      - project
      - row
    Job:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        id:
          type: string
          format: uuid
        name:
          type: string
        state:
          enum:
          - awaiting_approval
          - accepted
          - submitting
          - queued
          - held
          - running
          - completed
          - failed
          - cancelled
          - lost
          type: string
          description: |-
            * `awaiting_approval` - awaiting_approval
            * `accepted` - accepted
            * `submitting` - submitting
            * `queued` - queued
            * `held` - held
            * `running` - running
            * `completed` - completed
            * `failed` - failed
            * `cancelled` - cancelled
            * `lost` - lost
          x-spec-enum-id: c0c60689eda99cfe
        reason:
          type:
          - string
          - 'null'
          description: Why it waits, or why it ended as it did. `docs/codes.md` lists
            the reasons.
        detail:
          type: string
        exit_code:
          type:
          - integer
          - 'null'
        scheduler_job_id:
          type:
          - string
          - 'null'
        requested:
          type:
          - string
          - 'null'
          description: A `cancel`, `hold` or `release` that is not carried out yet.
        held_by_admin:
          type: boolean
          description: Only an administrator can release it.
        account:
          type: string
          format: uuid
        owner:
          type: string
        labels:
          type: object
          additionalProperties:
            type: string
        task_counts:
          type:
          - object
          - 'null'
          additionalProperties:
            type: integer
          description: 'Of an array: how many tasks are in each state.'
        interactive:
          type: boolean
        app:
          type:
          - string
          - 'null'
          description: The app that it serves.
        idle_ends_at:
          type:
          - string
          - 'null'
          format: date-time
          description: When an idle app is ended, unless it is used.
        nodes:
          type:
          - string
          - 'null'
          description: As the scheduler writes them. Grid Engine names only the first.
        workdir:
          type:
          - string
          - 'null'
          description: 'Where it starts: in the workspace, or an absolute path on
            a personal Unix account.'
        tunnel_url:
          type: string
          readOnly: true
          description: The start of the addresses of WebSockets into it.
        joined_output:
          type: boolean
          description: Both streams go to one log, which either `stream` gives.
        batch:
          type:
          - string
          - 'null'
          format: uuid
          description: The same for all jobs of one `/jobs/bulk`.
        resubmit_of:
          type:
          - string
          - 'null'
          format: uuid
        parent:
          type:
          - string
          - 'null'
          format: uuid
          description: The job that submitted it.
        driver:
          type: boolean
        placement:
          $ref: '#/components/schemas/Placement'
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Problem'
        created_at:
          type: string
          format: date-time
        started_at:
          type:
          - string
          - 'null'
          format: date-time
        ended_at:
          type:
          - string
          - 'null'
          format: date-time
      required:
      - account
      - app
      - batch
      - created_at
      - detail
      - driver
      - ended_at
      - exit_code
      - held_by_admin
      - id
      - idle_ends_at
      - interactive
      - joined_output
      - labels
      - name
      - nodes
      - owner
      - parent
      - placement
      - reason
      - requested
      - resubmit_of
      - scheduler_job_id
      - started_at
      - state
      - task_counts
      - tunnel_url
      - warnings
      - workdir
    JobAvailability:
      type: object
      description: Whether the cluster has room for the job now.
      properties:
        free_now:
          type:
          - boolean
          - 'null'
          description: Null if that is not known.
        detail:
          type: string
        gpus_free:
          type:
          - integer
          - 'null'
          description: Of those that the job may get.
        gpus_total:
          type:
          - integer
          - 'null'
        age_seconds:
          type:
          - integer
          - 'null'
          description: How old these figures are.
      required:
      - age_seconds
      - detail
      - free_now
      - gpus_free
      - gpus_total
    JobChanges:
      additionalProperties: false
      description: '`resources`, `env` and `labels` are merged name by name, other
        fields are replaced, and null removes a value.'
      properties:
        account:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          title: Account
        name:
          anyOf:
          - maxLength: 200
            type: string
          - type: 'null'
          title: Name
        script:
          anyOf:
          - type: string
          - type: 'null'
          title: Script
        script_name:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          title: Script Name
        resources:
          anyOf:
          - $ref: '#/components/schemas/Resources'
          - type: 'null'
        modules:
          anyOf:
          - items:
              maxLength: 200
              minLength: 1
              type: string
            maxItems: 100
            type: array
          - type: 'null'
          title: Modules
        env:
          anyOf:
          - additionalProperties:
              anyOf:
              - type: string
              - $ref: '#/components/schemas/Secret'
              - type: 'null'
            type: object
          - type: 'null'
          title: Env
        args:
          anyOf:
          - items:
              type: string
            maxItems: 1000
            type: array
          - type: 'null'
          title: Args
        workdir:
          anyOf:
          - maxLength: 1000
            type: string
          - type: 'null'
          title: Workdir
        hold:
          anyOf:
          - type: boolean
          - type: 'null'
          title: Hold
        array:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          title: Array
        only_tasks:
          anyOf:
          - items:
              minimum: 0
              type: integer
            maxItems: 10000
            minItems: 1
            type: array
          - type: 'null'
          title: Only Tasks
        depends_on:
          anyOf:
          - items:
              format: uuid
              type: string
            maxItems: 1000
            type: array
          - type: 'null'
          title: Depends On
        after:
          anyOf:
          - items:
              format: uuid
              type: string
            maxItems: 1000
            type: array
          - type: 'null'
          title: After
        labels:
          anyOf:
          - additionalProperties:
              anyOf:
              - maxLength: 200
                type: string
              - type: 'null'
            propertyNames:
              maxLength: 200
              minLength: 1
            type: object
          - type: 'null'
          title: Labels
        notify:
          anyOf:
          - items:
              enum:
              - start
              - end
              - fail
              type: string
            maxItems: 10
            type: array
          - type: 'null'
          title: Notify
        setup:
          anyOf:
          - type: boolean
          - type: 'null'
          title: Setup
        driver:
          anyOf:
          - type: boolean
          - type: 'null'
          title: Driver
        venv:
          anyOf:
          - type: string
          - type: 'null'
          title: Venv
        mounts:
          anyOf:
          - maxProperties: 50
            patternProperties:
              ^\w[\w.+ -]{0,199}$:
                type: string
            type: object
          - type: 'null'
          title: Mounts
        sweep:
          anyOf:
          - maxProperties: 20
            patternProperties:
              ^[A-Za-z_][A-Za-z0-9_]{0,63}$:
                items:
                  type: string
                minItems: 1
                type: array
            type: object
          - type: 'null'
          title: Sweep
        outputs:
          anyOf:
          - items:
              maxLength: 1000
              type: string
            maxItems: 100
            type: array
          - type: 'null'
          title: Outputs
        interactive:
          anyOf:
          - type: boolean
          - type: 'null'
          title: Interactive
        app:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          title: App
        only_failed:
          description: Of an array that has ended, run the tasks that did not complete.
          title: Only Failed
          type: boolean
        replace:
          description: Cancel the job if it is unfinished. The new one starts after
            it, and gets its dependents.
          title: Replace
          type: boolean
      title: JobChanges
      type: object
    JobClass:
      additionalProperties: false
      description: The most that one kind of job needs.
      properties:
        name:
          description: What you call this kind of job. By default `"default"`.
          maxLength: 200
          minLength: 1
          title: Name
          type: string
        gpus:
          description: GPUs in all.
          maximum: 1000000
          minimum: 0
          title: Gpus
          type: integer
        gpu_memory:
          anyOf:
          - description: A size with a unit. G, GB and GiB all mean 1024 MiB.
            examples:
            - 16G
            - 500 MB
            type: string
          - type: 'null'
          description: Memory of each GPU. By default, the site's smallest.
          title: Gpu Memory
        memory:
          description: Main memory in all.
          examples:
          - 16G
          - 500 MB
          title: Memory
          type: string
        disk:
          description: Disk space. The largest of an account's classes is its workspace's
            limit.
          examples:
          - 16G
          - 500 MB
          title: Disk
          type: string
        gpu_model:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          description: A GPU model that the site gives only to those who name it.
          title: Gpu Model
      required:
      - gpus
      - memory
      - disk
      title: JobClass
      type: object
    JobSpec:
      additionalProperties: false
      description: A job request.
      properties:
        account:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          description: The account's id. Someone who has only one may leave it out.
          title: Account
        name:
          anyOf:
          - maxLength: 200
            type: string
          - type: 'null'
          description: By default, the name in the script's directives.
          title: Name
        script:
          description: At most 1 MiB. Its `#SBATCH` or `#$` lines are read and checked
            too.
          title: Script
          type: string
        script_name:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: The script's file name. It names a job that has no other name.
          title: Script Name
        resources:
          $ref: '#/components/schemas/Resources'
        modules:
          description: Environment modules to load first.
          items:
            maxLength: 200
            minLength: 1
            type: string
          maxItems: 100
          title: Modules
          type: array
        env:
          additionalProperties:
            anyOf:
            - type: string
            - $ref: '#/components/schemas/Secret'
          description: Environment variables and secrets, at most 64 KiB in all.
          maxProperties: 500
          title: Env
          type: object
        args:
          description: The script's arguments, at most 64 KiB in all.
          items:
            type: string
          maxItems: 1000
          title: Args
          type: array
        workdir:
          anyOf:
          - maxLength: 1000
            type: string
          - type: 'null'
          description: Where the job starts, in the workspace. A script's `--chdir`
            goes on from it.
          title: Workdir
        hold:
          description: Queue the job, but do not start it until it is released.
          title: Hold
          type: boolean
        array:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          description: Task ids such as `1-9:2`, or `1-100%5` for five at once. Each
            sees `JOBGATE_TASK_ID`.
          title: Array
        only_tasks:
          anyOf:
          - items:
              minimum: 0
              type: integer
            maxItems: 10000
            minItems: 1
            type: array
          - type: 'null'
          description: Run only these tasks of the array.
          title: Only Tasks
        depends_on:
          description: Jobs that must complete first.
          items:
            format: uuid
            type: string
          maxItems: 1000
          title: Depends On
          type: array
        after:
          description: Jobs that must have ended first.
          items:
            format: uuid
            type: string
          maxItems: 1000
          title: After
          type: array
        labels:
          additionalProperties:
            maxLength: 200
            type: string
          description: Your own names and values, to find jobs by.
          maxProperties: 50
          propertyNames:
            maxLength: 200
            minLength: 1
          title: Labels
          type: object
        notify:
          description: When to mail the job's owner.
          items:
            enum:
            - start
            - end
            - fail
            type: string
          maxItems: 10
          title: Notify
          type: array
        setup:
          description: A small job without a GPU, to install packages, compile or
            download.
          title: Setup
          type: boolean
        driver:
          description: A small job without a GPU that may run for days, for a workflow
            engine.
          title: Driver
          type: boolean
        venv:
          anyOf:
          - type: string
          - type: 'null'
          description: A Python virtual environment in the workspace, to activate.
          title: Venv
        mounts:
          description: Links to make where the job starts, to paths in the workspace.
          maxProperties: 50
          patternProperties:
            ^\w[\w.+ -]{0,199}$:
              type: string
          title: Mounts
          type: object
        sweep:
          description: Makes an array with a task for each combination. `{NAME}` in
            `args` stands for the task's value.
          maxProperties: 20
          patternProperties:
            ^[A-Za-z_][A-Za-z0-9_]{0,63}$:
              items:
                type: string
              minItems: 1
              type: array
          title: Sweep
          type: object
        outputs:
          description: What `jg fetch` gets, as paths from where the job starts.
          items:
            maxLength: 1000
            type: string
          maxItems: 100
          title: Outputs
          type: array
        interactive:
          description: Run the script on a terminal, to attach once the job runs.
          title: Interactive
          type: boolean
        app:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          description: The script serves this app of the site. `POST /apps` writes
            one.
          title: App
      required:
      - script
      title: JobSpec
      type: object
    JobUpdate:
      additionalProperties: false
      description: Changes to a waiting job.
      properties:
        walltime:
          anyOf:
          - description: A time with a unit.
            examples:
            - 90m
            - 1h30m
            - 2-00:00:00
            - PT2H
            type: string
          - type: 'null'
          description: The time limit.
          title: Walltime
        name:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          title: Name
      title: JobUpdate
      type: object
    JobUsage:
      type: object
      description: Null is what was not measured. The job's `placement` has what it
        asked for.
      properties:
        complete:
          type: boolean
          description: The figures cover all of its nodes, tasks, GPUs and time.
        notes:
          type: array
          items:
            type: string
          description: What was not measured, and why.
        measured_seconds:
          type: number
          format: double
          description: Of an array, the sum over its tasks.
        gpu_percent:
          type:
          - number
          - 'null'
          format: double
          description: How much of the time its GPUs were busy.
        gpu_memory_peak_mib:
          type:
          - integer
          - 'null'
          description: On the fullest GPU.
        gpu_memory_mib:
          type:
          - integer
          - 'null'
          description: What that GPU has.
        gpus:
          type: array
          items:
            $ref: '#/components/schemas/GpuUse'
        cpus_busy:
          type:
          - number
          - 'null'
          format: double
          description: CPU time over the time measured.
        memory_peak_mib:
          type:
          - integer
          - 'null'
        points:
          type: array
          items:
            $ref: '#/components/schemas/UsagePoint'
          description: At most 120. An array has none.
        advice:
          type: array
          items:
            $ref: '#/components/schemas/Problem'
      required:
      - advice
      - complete
      - cpus_busy
      - gpu_memory_mib
      - gpu_memory_peak_mib
      - gpu_percent
      - gpus
      - measured_seconds
      - memory_peak_mib
      - notes
      - points
    LabelChanges:
      additionalProperties: false
      description: Labels to set. Null removes one, and those that are not named stay.
      properties:
        labels:
          additionalProperties:
            anyOf:
            - maxLength: 200
              type: string
            - type: 'null'
          maxProperties: 100
          propertyNames:
            maxLength: 200
            minLength: 1
          title: Labels
          type: object
      required:
      - labels
      title: LabelChanges
      type: object
    Lease:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        id:
          type: integer
        site:
          type: string
        unix_user:
          type: string
        account:
          type: string
          format: uuid
        account_state:
          type: string
        folder:
          type:
          - string
          - 'null'
          description: Where the account's files lie.
        created_at:
          type: string
          format: date-time
        released_at:
          type:
          - string
          - 'null'
          format: date-time
      required:
      - account
      - account_state
      - created_at
      - folder
      - id
      - released_at
      - site
      - unix_user
    Maintenance:
      type: object
      description: A window in which new jobs wait in the gateway.
      properties:
        starts_at:
          type: string
          format: date-time
        ends_at:
          type: string
          format: date-time
        note:
          type: string
      required:
      - ends_at
      - note
      - starts_at
    Me:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        email:
          type: string
        name:
          type:
          - string
          - 'null'
        institute:
          type:
          - string
          - 'null'
        member:
          type: boolean
        employee:
          type: boolean
        admin:
          type: boolean
          description: False for a token without these rights.
      required:
      - admin
      - email
      - employee
      - institute
      - member
      - name
    Member:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        email:
          type: string
        created_at:
          type: string
          format: date-time
      required:
      - created_at
      - email
    MissingSetup:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        detail:
          type: string
        fix:
          type: string
      required:
      - detail
      - fix
    Move:
      additionalProperties: false
      properties:
        source:
          minLength: 1
          title: Source
          type: string
        target:
          description: The new name itself, not a folder to put it in.
          minLength: 1
          title: Target
          type: string
        overwrite:
          description: Replace a file. A folder is never replaced.
          title: Overwrite
          type: boolean
      required:
      - source
      - target
      title: Move
      type: object
    NewFolder:
      additionalProperties: false
      properties:
        path:
          title: Path
          type: string
      required:
      - path
      title: NewFolder
      type: object
    NewHandover:
      additionalProperties: false
      description: Asks someone to become the tutor or the owner of accounts.
      properties:
        note:
          description: Everyone concerned sees it.
          maxLength: 2000
          title: Note
          type: string
        accounts:
          items:
            format: uuid
            type: string
          maxItems: 500
          minItems: 1
          title: Accounts
          type: array
        role:
          enum:
          - tutor
          - owner
          title: Role
          type: string
        email:
          description: The successor, who agrees by a mailed link.
          maxLength: 508
          title: Email
          type: string
      required:
      - accounts
      - role
      - email
      title: NewHandover
      type: object
    NewMember:
      additionalProperties: false
      description: Someone who is to use the account too.
      properties:
        email:
          maxLength: 508
          title: Email
          type: string
      required:
      - email
      title: NewMember
      type: object
    NewStudents:
      additionalProperties: false
      description: Students who are to join a course.
      properties:
        students:
          anyOf:
          - items:
              type: string
            type: array
          - type: string
          description: A list, or pasted text. Those who are in the course are left
            out.
          title: Students
      required:
      - students
      title: NewStudents
      type: object
    NewToken:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        id:
          type: string
          format: uuid
        name:
          type: string
        read_only:
          type: boolean
        admin:
          type: boolean
          description: It has your rights as an administrator.
        account:
          type:
          - string
          - 'null'
          format: uuid
          description: The only one that it opens.
        created_at:
          type: string
          format: date-time
        expires_at:
          type: string
          format: date-time
        token:
          type: string
          description: Shown this once.
      required:
      - account
      - admin
      - created_at
      - expires_at
      - id
      - name
      - read_only
      - token
    NewUser:
      additionalProperties: false
      description: Someone who counts as a member of the university.
      properties:
        name:
          anyOf:
          - maxLength: 200
            type: string
          - type: 'null'
          title: Name
        institute:
          anyOf:
          - maxLength: 200
            type: string
          - type: 'null'
          title: Institute
        email:
          maxLength: 508
          title: Email
          type: string
        employee:
          description: Needs no tutor, and may be one.
          title: Employee
          type: boolean
      required:
      - email
      title: NewUser
      type: object
    NewWebhook:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        id:
          type: string
          format: uuid
        url:
          type: string
        kinds:
          type: array
          items:
            type: string
        admin:
          type: boolean
          description: It was added with an administrator's rights, and gets the sites'
            events.
        gone:
          type: boolean
          description: It has answered 410, and gets nothing more.
        created_at:
          type: string
          format: date-time
        secret:
          type: string
          description: To check signatures with. Shown this once.
      required:
      - admin
      - created_at
      - gone
      - id
      - kinds
      - secret
      - url
    NewWindow:
      additionalProperties: false
      description: A time in which a site's new jobs wait in the gateway. Everyone
        with an account there gets a mail.
      properties:
        note:
          description: Everyone concerned sees it.
          maxLength: 2000
          title: Note
          type: string
        site:
          maxLength: 200
          minLength: 1
          title: Site
          type: string
        starts_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          description: With its zone. By default, now.
          title: Starts At
        ends_at:
          format: date-time
          title: Ends At
          type: string
      required:
      - site
      - ends_at
      title: NewWindow
      type: object
    Node:
      type: object
      description: Nothing is free on a node that is not up.
      properties:
        name:
          type: string
        state:
          enum:
          - up
          - drained
          - down
          type: string
          description: |-
            * `up` - up
            * `drained` - drained
            * `down` - down
          x-spec-enum-id: f0c9fcbb4150147f
        queues:
          type: array
          items:
            type: string
        cpus:
          type: integer
        cpus_free:
          type: integer
        memory_mib:
          type: integer
        memory_free_mib:
          type: integer
        gpus:
          type: array
          items:
            $ref: '#/components/schemas/GpuStock'
        cards:
          type: array
          items:
            $ref: '#/components/schemas/Card'
      required:
      - cards
      - cpus
      - cpus_free
      - gpus
      - memory_free_mib
      - memory_mib
      - name
      - queues
      - state
    NodeOut:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        name:
          type: string
        state:
          type: string
        reason:
          type: string
      required:
      - name
      - reason
      - state
    Note:
      additionalProperties: false
      description: What comes with a decision.
      properties:
        note:
          description: Everyone concerned sees it.
          maxLength: 2000
          title: Note
          type: string
      title: Note
      type: object
    OwnUnixUser:
      additionalProperties: false
      properties:
        unix_user:
          maxLength: 64
          pattern: ^[A-Za-z0-9_][A-Za-z0-9_.@-]*$
          title: Unix User
          type: string
      required:
      - unix_user
      title: OwnUnixUser
      type: object
    PaginatedAccountList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Account'
        next:
          type:
          - string
          - 'null'
          format: uri
          example: null
    PaginatedAccountRequestList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/AccountRequest'
        next:
          type:
          - string
          - 'null'
          format: uri
          example: null
    PaginatedDeliveryList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Delivery'
        next:
          type:
          - string
          - 'null'
          format: uri
          example: null
    PaginatedEventList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Event'
        next:
          type:
          - string
          - 'null'
          format: uri
          example: null
    PaginatedExternalJobList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/ExternalJob'
        next:
          type:
          - string
          - 'null'
          format: uri
          example: null
    PaginatedHandoverList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Handover'
        next:
          type:
          - string
          - 'null'
          format: uri
          example: null
    PaginatedJobList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Job'
        next:
          type:
          - string
          - 'null'
          format: uri
          example: null
    PaginatedLeaseList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Lease'
        next:
          type:
          - string
          - 'null'
          format: uri
          example: null
    PaginatedMemberList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Member'
        next:
          type:
          - string
          - 'null'
          format: uri
          example: null
    PaginatedSiteList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Site'
        next:
          type:
          - string
          - 'null'
          format: uri
          example: null
    PaginatedStudentList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Student'
        next:
          type:
          - string
          - 'null'
          format: uri
          example: null
    PaginatedTokenList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Token'
        next:
          type:
          - string
          - 'null'
          format: uri
          example: null
    PaginatedUserList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/User'
        next:
          type:
          - string
          - 'null'
          format: uri
          example: null
    PaginatedWebhookList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Webhook'
        next:
          type:
          - string
          - 'null'
          format: uri
          example: null
    PaginatedWindowList:
      type: object
      required:
      - results
      - next
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Window'
        next:
          type:
          - string
          - 'null'
          format: uri
          example: null
    Placement:
      type: object
      description: Totals for the job, or for each task of an array. Null means that
        the scheduler decides.
      properties:
        site:
          type: string
        queue:
          type:
          - string
          - 'null'
        gpu_model:
          type:
          - string
          - 'null'
        nodes:
          type: integer
        gpus:
          type: integer
        cpus:
          type: integer
        memory_mib:
          type:
          - integer
          - 'null'
        walltime_seconds:
          type: integer
        why:
          type: string
      required:
      - cpus
      - gpu_model
      - gpus
      - memory_mib
      - nodes
      - queue
      - site
      - walltime_seconds
      - why
    Problem:
      type: object
      description: One error or warning.
      properties:
        code:
          type: string
          description: Stable. `docs/codes.md` lists all of them.
        field:
          type:
          - string
          - 'null'
          description: A dotted path into the request.
        detail:
          type: string
        fix:
          type: string
        line:
          type:
          - integer
          - 'null'
          description: A line of the script.
      required:
      - code
      - detail
      - field
      - fix
      - line
    ProblemDetails:
      type: object
      description: RFC 9457 problem details.
      properties:
        type:
          type: string
        title:
          type: string
        status:
          type: integer
        detail:
          type: string
        errors:
          type: array
          items:
            $ref: '#/components/schemas/Problem'
      required:
      - detail
      - errors
      - status
      - title
      - type
    Remark:
      additionalProperties: false
      description: What comes with a step on an account request.
      properties:
        note:
          description: Everyone concerned sees it.
          maxLength: 2000
          title: Note
          type: string
        revision:
          anyOf:
          - minimum: 1
            type: integer
          - type: 'null'
          description: The revision that you have read. Any other is refused.
          title: Revision
      title: Remark
      type: object
    Removal:
      additionalProperties: false
      description: What comes with blocking or erasing someone.
      properties:
        note:
          description: Everyone concerned sees it.
          maxLength: 2000
          title: Note
          type: string
        despite_dependants:
          description: Without it, 409 lists who depends on the person.
          title: Despite Dependants
          type: boolean
      title: Removal
      type: object
    Resources:
      additionalProperties: false
      description: What the job needs. These win over the script's own directives.
      properties:
        gpus:
          anyOf:
          - maximum: 1000000
            minimum: 0
            type: integer
          - type: 'null'
          description: GPUs in all.
          title: Gpus
        gpu_memory:
          anyOf:
          - description: A size with a unit. G, GB and GiB all mean 1024 MiB.
            examples:
            - 16G
            - 500 MB
            type: string
          - type: 'null'
          description: The least memory of each GPU.
          title: Gpu Memory
        gpu_model:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          description: One of the site's GPU models.
          title: Gpu Model
        gpu_vendor:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          description: Such as `nvidia` or `amd`.
          title: Gpu Vendor
        compute_capability:
          anyOf:
          - type:
            - string
            - number
          - type: 'null'
          description: The least CUDA compute capability, such as `6.1`.
          title: Compute Capability
        cpus:
          anyOf:
          - maximum: 1000000
            minimum: 1
            type: integer
          - type: 'null'
          description: CPUs in all.
          title: Cpus
        memory:
          anyOf:
          - description: A size with a unit. G, GB and GiB all mean 1024 MiB.
            examples:
            - 16G
            - 500 MB
            type: string
          - type: 'null'
          description: Main memory in all.
          title: Memory
        disk:
          anyOf:
          - description: A size with a unit. G, GB and GiB all mean 1024 MiB.
            examples:
            - 16G
            - 500 MB
            type: string
          - type: 'null'
          description: Local disk on each node.
          title: Disk
        walltime:
          anyOf:
          - description: A time with a unit.
            examples:
            - 90m
            - 1h30m
            - 2-00:00:00
            - PT2H
            type: string
          - type: 'null'
          description: The time limit.
          title: Walltime
        nodes:
          anyOf:
          - maximum: 1000000
            minimum: 1
            type: integer
          - type: 'null'
          description: By default, as few as the GPUs need.
          title: Nodes
        tasks:
          anyOf:
          - maximum: 1000000
            minimum: 1
            type: integer
          - type: 'null'
          description: Processes, as for MPI. They share the CPUs.
          title: Tasks
        queue:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          description: A queue or partition. By default, that of the smallest fitting
            GPU.
          title: Queue
      title: Resources
      type: object
    Revision:
      additionalProperties: false
      description: An answer in `note`, changes, or both. Whatever is left out stays.
      properties:
        note:
          description: Everyone concerned sees it.
          maxLength: 2000
          title: Note
          type: string
        revision:
          anyOf:
          - minimum: 1
            type: integer
          - type: 'null'
          description: The revision that you have read. Any other is refused.
          title: Revision
        project:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          title: Project
        description:
          anyOf:
          - maxLength: 10000
            type: string
          - type: 'null'
          title: Description
        duration_months:
          anyOf:
          - maximum: 120
            minimum: 0
            type: integer
          - type: 'null'
          title: Duration Months
        tutor_email:
          anyOf:
          - maxLength: 508
            type: string
          - type: 'null'
          title: Tutor Email
        personal_data:
          anyOf:
          - type: boolean
          - type: 'null'
          title: Personal Data
        job_classes:
          anyOf:
          - items:
              $ref: '#/components/schemas/JobClass'
            maxItems: 20
            minItems: 1
            type: array
          - type: 'null'
          title: Job Classes
        students:
          anyOf:
          - items:
              type: string
            type: array
          - type: string
          - type: 'null'
          title: Students
        max_gpus_in_use:
          anyOf:
          - minimum: 1
            type: integer
          - type: 'null'
          title: Max Gpus In Use
        gpu_hours:
          anyOf:
          - minimum: 1
            type: integer
          - type: 'null'
          title: Gpu Hours
      title: Revision
      type: object
    Roles:
      additionalProperties: false
      description: Whatever is left out stays.
      properties:
        member:
          anyOf:
          - type: boolean
          - type: 'null'
          title: Member
        employee:
          anyOf:
          - type: boolean
          - type: 'null'
          title: Employee
        admin:
          anyOf:
          - type: boolean
          - type: 'null'
          title: Admin
        all_sites:
          anyOf:
          - type: boolean
          - type: 'null'
          description: A new administrator needs either this or `sites`.
          title: All Sites
        sites:
          anyOf:
          - items:
              maxLength: 200
              minLength: 1
              type: string
            maxItems: 100
            type: array
          - type: 'null'
          description: Limits an administrator to these.
          title: Sites
      title: Roles
      type: object
    Secret:
      additionalProperties: false
      description: A value that the script sees, and that the gateway never shows
        again.
      properties:
        secret:
          format: password
          title: Secret
          type: string
          writeOnly: true
      required:
      - secret
      title: Secret
      type: object
    SentJob:
      description: What was sent.
      properties:
        request:
          $ref: '#/components/schemas/JobSpec'
          description: It can be posted to `/jobs` as it is. It lacks the secrets.
        secrets:
          description: The names of the secret variables.
          items:
            type: string
          title: Secrets
          type: array
        directives:
          description: The scheduler's options.
          items:
            type: string
          title: Directives
          type: array
      required:
      - request
      - secrets
      - directives
      title: SentJob
      type: object
    Settlement:
      additionalProperties: false
      description: How a lost job has ended.
      properties:
        outcome:
          enum:
          - completed
          - failed
          title: Outcome
          type: string
      required:
      - outcome
      title: Settlement
      type: object
    Site:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        name:
          type: string
        title:
          type: string
        scheduler:
          enum:
          - slurm
          - sge
          type: string
          description: |-
            * `slurm` - slurm
            * `sge` - sge
          x-spec-enum-id: 97c56a7cddca6ab4
        health:
          enum:
          - ok
          - degraded
          - unreachable
          type: string
          x-spec-enum-id: 4e7d5e59882e4350
          description: |-
            As of the latest login and poll.

            * `ok` - ok
            * `degraded` - degraded
            * `unreachable` - unreachable
        polled_at:
          type:
          - string
          - 'null'
          format: date-time
          description: A site is polled only while it has jobs.
        maintenance:
          type: array
          items:
            $ref: '#/components/schemas/Maintenance'
          description: Those that have not ended.
        profile:
          type: object
          additionalProperties: {}
          readOnly: true
          description: 'The offer and the rules: the keys that `docs/profiles.md`
            calls public.'
      required:
      - health
      - maintenance
      - name
      - polled_at
      - profile
      - scheduler
      - title
    SiteStatus:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        name:
          type: string
        health:
          type: string
        troubles:
          type: array
          items:
            type: string
        nodes:
          type: integer
        nodes_out:
          type: array
          items:
            $ref: '#/components/schemas/NodeOut'
          description: Those that are down or drained.
        nodes_measured_at:
          type:
          - string
          - 'null'
          format: date-time
        free_service_accounts:
          type:
          - integer
          - 'null'
          description: Null without a pool.
      required:
      - free_service_accounts
      - health
      - name
      - nodes
      - nodes_measured_at
      - nodes_out
      - troubles
    Student:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        email:
          type: string
        state:
          enum:
          - provisioning
          - active
          - suspended
          - expired
          - closed
          type: string
          x-spec-enum-id: 0a6d5ce6a6446f95
          description: |-
            Of their account.

            * `provisioning` - provisioning
            * `active` - active
            * `suspended` - suspended
            * `expired` - expired
            * `closed` - closed
        created_at:
          type: string
          format: date-time
      required:
      - created_at
      - email
      - state
    Task:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        id:
          type: integer
        parameters:
          type: object
          additionalProperties:
            type: string
          description: Its values of a sweep.
        state:
          enum:
          - awaiting_approval
          - accepted
          - submitting
          - queued
          - held
          - running
          - completed
          - failed
          - cancelled
          - lost
          type: string
          description: |-
            * `awaiting_approval` - awaiting_approval
            * `accepted` - accepted
            * `submitting` - submitting
            * `queued` - queued
            * `held` - held
            * `running` - running
            * `completed` - completed
            * `failed` - failed
            * `cancelled` - cancelled
            * `lost` - lost
          x-spec-enum-id: c0c60689eda99cfe
        reason:
          type:
          - string
          - 'null'
        detail:
          type: string
        exit_code:
          type:
          - integer
          - 'null'
        started_at:
          type:
          - string
          - 'null'
          format: date-time
        ended_at:
          type:
          - string
          - 'null'
          format: date-time
      required:
      - detail
      - ended_at
      - exit_code
      - id
      - parameters
      - reason
      - started_at
      - state
    TaskPage:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        results:
          type: array
          items:
            $ref: '#/components/schemas/Task'
        next:
          type:
          - string
          - 'null'
          format: uri
      required:
      - next
      - results
    TermsAcceptance:
      additionalProperties: false
      description: Accepts a site's terms of use.
      properties:
        terms_version:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          description: The terms that you have read. Other ones are refused.
          title: Terms Version
      title: TermsAcceptance
      type: object
    Token:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        id:
          type: string
          format: uuid
        name:
          type: string
        read_only:
          type: boolean
        admin:
          type: boolean
          description: It has your rights as an administrator.
        account:
          type:
          - string
          - 'null'
          format: uuid
          description: The only one that it opens.
        created_at:
          type: string
          format: date-time
        expires_at:
          type: string
          format: date-time
      required:
      - account
      - admin
      - created_at
      - expires_at
      - id
      - name
      - read_only
    TokenSpec:
      additionalProperties: false
      description: A new token.
      properties:
        name:
          description: What it is for.
          maxLength: 200
          minLength: 1
          title: Name
          type: string
        read_only:
          title: Read Only
          type: boolean
        account:
          anyOf:
          - format: uuid
            type: string
          - type: 'null'
          description: Limits it to the jobs and files of one account, as for CI.
          title: Account
        admin:
          description: Gives it your rights as an administrator. Only a session can
            ask for that, and no token.
          title: Admin
          type: boolean
        days:
          description: How long it works. By default `365`.
          maximum: 730
          minimum: 1
          title: Days
          type: integer
      required:
      - name
      title: TokenSpec
      type: object
    UploadProgress:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        received:
          type: integer
          description: The byte to go on from.
      required:
      - received
    Usage:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        jobs:
          type: integer
        gpu_hours_used:
          type: number
          format: double
          description: By jobs that have ended.
        gpu_hours_reserved:
          type: number
          format: double
          description: By unfinished jobs, with their whole time limit.
        gpu_hours_budget:
          type:
          - integer
          - 'null'
        disk_used_mib:
          type:
          - integer
          - 'null'
        disk_limit_mib:
          type: integer
        disk_measured_at:
          type:
          - string
          - 'null'
          format: date-time
        days:
          type: array
          items:
            $ref: '#/components/schemas/UsageDay'
        people:
          type: array
          items:
            $ref: '#/components/schemas/UsageShare'
      required:
      - days
      - disk_limit_mib
      - disk_measured_at
      - disk_used_mib
      - gpu_hours_budget
      - gpu_hours_reserved
      - gpu_hours_used
      - jobs
      - people
    UsageDay:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        date:
          type: string
          format: date
          description: On which the jobs ended, in UTC.
        jobs:
          type: integer
        gpu_hours:
          type: number
          format: double
      required:
      - date
      - gpu_hours
      - jobs
    UsagePoint:
      type: object
      description: Means and peaks from the point before up to `seconds` after the
        script's start.
      properties:
        seconds:
          type: number
          format: double
        gpu_percent:
          type:
          - number
          - 'null'
          format: double
        gpu_memory_mib:
          type:
          - integer
          - 'null'
        cpus_busy:
          type: number
          format: double
        memory_mib:
          type: integer
      required:
      - cpus_busy
      - gpu_memory_mib
      - gpu_percent
      - memory_mib
      - seconds
    UsageReport:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        first_day:
          type: string
          format: date
        last_day:
          type: string
          format: date
        time_zone:
          type: string
        jobs:
          type: integer
        gpu_hours:
          type: number
          format: double
        rows:
          type: array
          items:
            $ref: '#/components/schemas/UsageRow'
      required:
      - first_day
      - gpu_hours
      - jobs
      - last_day
      - rows
      - time_zone
    UsageRow:
      type: object
      description: A row has the labels that `by` asks for. Null means that none is
        known.
      properties:
        institute:
          type:
          - string
          - 'null'
        tutor:
          type:
          - string
          - 'null'
        account:
          type: string
          format: uuid
        project:
          type: string
        user:
          type: string
        name:
          type:
          - string
          - 'null'
        site:
          type: string
        month:
          type: string
          description: Such as 2027-03.
        jobs:
          type: integer
          description: That started in the period.
        gpu_hours:
          type: number
          format: double
          description: That fall into the period, with those of jobs that still run.
      required:
      - gpu_hours
      - jobs
    UsageShare:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        email:
          type: string
        jobs:
          type: integer
        gpu_hours:
          type: number
          format: double
      required:
      - email
      - gpu_hours
      - jobs
    User:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        id:
          type: integer
        email:
          type: string
        name:
          type:
          - string
          - 'null'
        institute:
          type:
          - string
          - 'null'
        member:
          type: boolean
        employee:
          type: boolean
        admin:
          type: boolean
        all_sites:
          type: boolean
        sites:
          type: array
          items:
            type: string
        active:
          type: boolean
          description: False for someone who is blocked.
        created_at:
          type: string
          format: date-time
        last_login:
          type:
          - string
          - 'null'
          format: date-time
        erased_at:
          type:
          - string
          - 'null'
          format: date-time
      required:
      - active
      - admin
      - all_sites
      - created_at
      - email
      - employee
      - erased_at
      - id
      - institute
      - last_login
      - member
      - name
      - sites
    Verdict:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        ok:
          type: boolean
        errors:
          type: array
          items:
            $ref: '#/components/schemas/Problem'
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/Problem'
        placement:
          oneOf:
          - $ref: '#/components/schemas/Placement'
          - type: 'null'
        availability:
          oneOf:
          - $ref: '#/components/schemas/JobAvailability'
          - type: 'null'
        directives:
          type: array
          items:
            type: string
          description: The scheduler's options.
        elsewhere:
          type: array
          items:
            $ref: '#/components/schemas/Elsewhere'
          description: Your accounts on other sites. Without an account, all.
      required:
      - availability
      - directives
      - elsewhere
      - errors
      - ok
      - placement
      - warnings
    Webhook:
      type: object
      description: Describes a reply. Requests are read by the pydantic models that
        the services take.
      properties:
        id:
          type: string
          format: uuid
        url:
          type: string
        kinds:
          type: array
          items:
            type: string
        admin:
          type: boolean
          description: It was added with an administrator's rights, and gets the sites'
            events.
        gone:
          type: boolean
          description: It has answered 410, and gets nothing more.
        created_at:
          type: string
          format: date-time
      required:
      - admin
      - created_at
      - gone
      - id
      - kinds
      - url
    WebhookSpec:
      additionalProperties: false
      description: A new webhook.
      properties:
        url:
          format: uri
          maxLength: 2083
          minLength: 1
          title: Url
          type: string
        kinds:
          description: Kinds of events, such as `job.failed` or `job.*`. By default,
            all.
          items:
            pattern: ^[a-z_]{1,25}\.([a-z_]{1,25}|\*)$
            type: string
          maxItems: 50
          title: Kinds
          type: array
      required:
      - url
      title: WebhookSpec
      type: object
    Window:
      type: object
      description: A window in which new jobs wait in the gateway.
      properties:
        starts_at:
          type: string
          format: date-time
        ends_at:
          type: string
          format: date-time
        note:
          type: string
        id:
          type: integer
        site:
          type: string
      required:
      - ends_at
      - id
      - note
      - site
      - starts_at
  securitySchemes:
    token:
      type: http
      scheme: bearer
